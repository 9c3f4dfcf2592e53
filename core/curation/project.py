"""A project: documents under one schema and model, and the actions that curators take on them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from inspect import signature
from typing import Any, NamedTuple

from eventnest.core.curation.access import Permission, User, get_local_user
from eventnest.core.curation.concurrency import check_concurrent_edits, is_duplicate_action
from eventnest.core.curation.operations import OPERATIONS
from eventnest.core.curation.review_cache import ReviewCache
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.inspection import check_model_roles
from eventnest.core.engines.lookup import (
    DEFAULT_MODEL,
    DEFAULT_TAGGER,
    get_model_reference,
    list_bundled_models,
)
from eventnest.core.errors import ConflictError, NotFoundError, ValidationError
from eventnest.core.formats import schema_conf
from eventnest.core.review.edit import Edit
from eventnest.core.review.log import Action, ActionOrigin, Changes
from eventnest.core.review.state import Review
from eventnest.core.review.undo import compute_toggle_changes, describe_reopened_sentences
from eventnest.core.store.database import Database
from eventnest.core.store.projects import ProjectSettings
from eventnest.core.store.scope import DocumentScope
from eventnest.core.store.transaction import Transaction

DEFAULT_PROJECT = "My project"
MAX_NAME_LENGTH = 100

_parse_schema = lru_cache(maxsize=32)(schema_conf.parse_schema)


class ActionResult(NamedTuple):
    """`label` describes the action. `focus` is the ID of the annotation that the editor selects next."""

    label: str
    focus: str | None = None


class Project:
    """A project as `user` accesses it: the project versions, or with `assigned` the versions of `user`."""

    def __init__(self, database: Database, id: int, user: User | None = None, assigned: bool = False) -> None:
        self.database, self.id, self.user = database, id, user or get_local_user()
        self.scope = DocumentScope(id, self.user.name if assigned else "")
        self._review_cache = ReviewCache(database, self.scope)

    @classmethod
    def create(
        cls,
        database: Database,
        name: str,
        schema: Schema | None = None,
        model: str = DEFAULT_MODEL,
        user: User | None = None,
    ) -> Project:
        """Add an empty project. Raise `ConflictError` if `database` already has one called `name`."""
        user = user or get_local_user()
        with user.begin_write(database, _get_model_permission(model)) as transaction:
            name = validate_project_name(transaction, name)
            check_model_roles(model)
            project_id = database.allocate_project_id(transaction)
            transaction.projects.add_project(
                project_id,
                name,
                schema_conf.format_schema(schema or schema_conf.load_built_in_schema()),
                get_model_reference(model),
                DEFAULT_TAGGER,
            )
        return cls(database, project_id, user)

    @classmethod
    def open(cls, database: Database, name: str | None = None) -> Project:
        """Open the project called `name`, which may be omitted only if `database` has one project."""
        ids_by_name = cls.list_projects(database)
        names = ", ".join(ids_by_name)
        if not ids_by_name:
            raise NotFoundError(f"{database} has no projects yet")
        if name and name not in ids_by_name:
            raise NotFoundError(f"{database} has no project {name}; it has {names}")
        if not name and len(ids_by_name) > 1:
            raise ValidationError(
                f"{database} has {len(ids_by_name)} projects; choose one with --project: {names}"
            )
        return cls(database, ids_by_name[name or next(iter(ids_by_name))])

    @staticmethod
    def list_projects(database: Database) -> dict[str, int]:
        """Return the ID of each project by its name."""
        with database.begin_read() as transaction:
            return {settings.name: settings.id for settings in transaction.projects.list_projects()}

    @property
    def origin(self) -> ActionOrigin:
        """The origin of an action that does not come from a browser tab."""
        return ActionOrigin(self.user.name)

    def has_permission(self, permission: Permission) -> bool:
        return permission in self.user.get_permissions(self.database)

    def begin_write(self, permission: Permission) -> AbstractContextManager[Transaction]:
        return self.user.begin_write(self.database, permission)

    def _begin_edit(self) -> AbstractContextManager[Transaction]:
        return self.begin_write(Permission.CURATE if self.scope.curator else Permission.MANAGE)

    @property
    def settings(self) -> ProjectSettings:
        with self.database.begin_read() as transaction:
            return transaction.projects.get_settings(self.id)

    @property
    def schema(self) -> Schema:
        return _parse_schema(self.settings.schema)

    def configure(
        self,
        schema: Schema | None = None,
        model: str | None = None,
        guidelines: Mapping[str, str] | None = None,
        tagger: str | None = None,
        expected: Mapping[str, object] | None = None,
    ) -> None:
        """Change each setting that is not None. Annotations are kept, even if `schema` lacks their type.

        `expected` maps fields of `ProjectSettings` to the values that the caller last read. `ConflictError`
        is raised if a stored value differs.
        """
        permission = _get_model_permission(model, tagger)
        # `check_model_roles` reads paths on the server, so it requires the permission too.
        self.user.require_permission(self.database, permission)
        check_model_roles(model, tagger)
        column_values = {
            "schema": schema and schema_conf.format_schema(schema),
            "model": model and get_model_reference(model),
            "tagger": tagger and get_model_reference(tagger),
            "guidelines": guidelines
            and {type_name: text.strip() for type_name, text in guidelines.items() if text.strip()},
        }
        with self.begin_write(permission) as transaction:
            stored = transaction.projects.get_settings(self.id)
            for name, value in (expected or {}).items():
                if getattr(stored, name) != value:
                    raise ConflictError(
                        f"the setting {name!r} was changed in another tab or by another user; "
                        "check it and save again"
                    )
            if changes := {name: value for name, value in column_values.items() if value is not None}:
                transaction.projects.update_project(self.id, **changes)

    def list_documents(self) -> dict[int, str]:
        """Return the name of each document by its ID, in the order of import."""
        with self.database.begin_read() as transaction:
            return transaction.documents.list_names(self.scope)

    def has_document(self, document_id: int) -> bool:
        with self.database.begin_read() as transaction:
            return transaction.documents.has_document(self.scope, document_id)

    def get_adjacent_documents(self, document_id: int) -> tuple[int | None, int | None]:
        """Return the IDs of the previous and the next document."""
        with self.database.begin_read() as transaction:
            return transaction.documents.get_adjacent_ids(self.scope, document_id)

    def get_initial_document(self) -> int | None:
        """Return the ID of the document that was last edited in the app, or else of the first document."""
        with self.database.begin_read() as transaction:
            return (
                transaction.actions.get_last_edited_document(self.scope)
                or transaction.documents.get_adjacent_ids(self.scope, 0)[1]
            )

    def remove_document(self, document_id: int) -> None:
        """Delete a document with its decisions and its curator versions. This cannot be undone."""
        with self.begin_write(Permission.MANAGE) as transaction:
            transaction.documents.remove_document(self.scope, document_id)

    def review(self, id: int) -> Review:
        """Return the current state of the document `id`."""
        return self._review_cache.get_review(id)

    def load_review(self, transaction: Transaction, document_id: int) -> Review:
        """Return the state of a document in `transaction`, which must not yet have written to it."""
        return self._review_cache.load_review(transaction, document_id)

    def apply(
        self, document_id: int, operation: str, origin: ActionOrigin | None = None, /, **arguments: Any
    ) -> ActionResult:
        """Apply the entry `operation` of `OPERATIONS` to a document, and commit the result."""
        if operation not in OPERATIONS:
            raise ValidationError(f"there is no operation {operation}; use one of {', '.join(OPERATIONS)}")
        try:
            signature(OPERATIONS[operation]).bind(None, **arguments)
        except TypeError as error:
            raise ValidationError(f"invalid arguments for the operation {operation}: {error}") from None
        return self.run_action([document_id], lambda edit: OPERATIONS[operation](edit, **arguments), origin)

    def run_action(
        self,
        document_ids: Sequence[int],
        edit_document: Callable[[Edit], str],
        origin: ActionOrigin | None = None,
        source_id: int | None = None,
    ) -> ActionResult:
        """Call `edit_document` on each document, and log all changes as one action with the last label.

        The action is also logged in the document `source_id`, where it was requested, even if unchanged.
        """
        origin, schema = origin or self.origin, self.schema
        result = ActionResult("")
        with self._begin_edit() as transaction:
            if is_duplicate_action(transaction, origin):
                return result
            changes = {}
            for document_id in document_ids:
                edit = Edit(self.load_review(transaction, document_id), schema)
                result = ActionResult(edit_document(edit), edit.focus)
                if edit.changes:
                    check_concurrent_edits(edit.review, edit.changes, origin)
                    changes[document_id] = edit.changes
            if changes:
                if source_id is not None and transaction.documents.has_document(self.scope, source_id):
                    changes.setdefault(source_id, Changes())
                transaction.actions.add_action(self.scope, origin, result.label, changes)
        return result

    def undo(self, id: int, origin: ActionOrigin | None = None) -> ActionResult:
        """Revert the last action on the document `id`, in every document that the action changed."""
        return self._toggle_last_action(id, origin or self.origin, is_undo=True)

    def redo(self, id: int, origin: ActionOrigin | None = None) -> ActionResult:
        return self._toggle_last_action(id, origin or self.origin, is_undo=False)

    def undo_action(self, document_id: int, action_id: int) -> ActionResult:
        """Undo the bulk action `action_id` from the log of `document_id`. Later actions stay active."""
        return self._toggle_action(document_id, action_id, is_undo=True)

    def redo_action(self, document_id: int, action_id: int) -> ActionResult:
        return self._toggle_action(document_id, action_id, is_undo=False)

    def _toggle_last_action(self, document_id: int, origin: ActionOrigin, *, is_undo: bool) -> ActionResult:
        with self._begin_edit() as transaction:
            if is_duplicate_action(transaction, origin):
                return ActionResult("")
            review = self.load_review(transaction, document_id)
            stack = review.undo_stacks.done if is_undo else review.undo_stacks.undone
            if not stack:
                raise ConflictError(f"there is nothing to {'undo' if is_undo else 'redo'}")
            check_concurrent_edits(review, stack[-1].changes, origin)
            return self._log_toggle(transaction, stack[-1], origin, is_undo=is_undo)

    def _toggle_action(self, document_id: int, action_id: int, *, is_undo: bool) -> ActionResult:
        with self._begin_edit() as transaction:
            review = self.load_review(transaction, document_id)
            action = next((entry for entry in review.record.log if entry.id == action_id), None)
            if not action or action.toggled_action_id is not None:
                raise NotFoundError(f"document {document_id} has no action {action_id}")
            if any(entry.id == action_id for entry in review.undo_stacks.done) != is_undo:
                raise ConflictError(f"“{action.label}” is already {'undone' if is_undo else 'applied'}")
            return self._log_toggle(transaction, action, self.origin, is_undo=is_undo)

    def _log_toggle(
        self, transaction: Transaction, action: Action, origin: ActionOrigin, *, is_undo: bool
    ) -> ActionResult:
        changes, reopened_sentences = {}, {}
        for document_id in sorted(transaction.actions.list_document_ids(action.id)):
            review = self.load_review(transaction, document_id)
            changes[document_id] = compute_toggle_changes(review, action.id)
            if sentence_indexes := sorted(changes[document_id].sentences.keys() & review.finished):
                reopened_sentences[review.record.original.name] = sentence_indexes
        verb = "Undid" if is_undo else "Redid"
        label = f"{verb}: {action.label}{describe_reopened_sentences(reopened_sentences)}"
        transaction.actions.add_action(self.scope, origin, label, changes, action.id)
        return ActionResult(label)


def validate_project_name(transaction: Transaction, name: str) -> str:
    """Return `name` with its whitespace normalized. Raise if it is empty, too long or in use."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValidationError(f"a project needs a name, of at most {MAX_NAME_LENGTH} characters")
    if any(settings.name == name for settings in transaction.projects.list_projects()):
        raise ConflictError(f"there is already a project called {name}")
    return name


def _get_model_permission(*models: str | None) -> Permission:
    """Return the permission required to select `models`. One that is not bundled is a server path."""
    return Permission.MANAGE if {*models} <= {None, *list_bundled_models()} else Permission.SERVER
