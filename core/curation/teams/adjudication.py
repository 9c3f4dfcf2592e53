"""Adjudication: settling sentences in the project version, and finding what is gold and what is pending."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import assignment
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.errors import ConflictError
from eventnest.core.plural import format_count
from eventnest.core.review.edit import Edit
from eventnest.core.store.action_log import ActionRange
from eventnest.core.store.assignments import DocumentVersion
from eventnest.core.store.database import Database
from eventnest.core.store.scope import DocumentScope


class Settlement(NamedTuple):
    """The action that settled a sentence in the project version of a document."""

    document_id: int
    sentence_index: int
    action_id: int


class GoldCounts(NamedTuple):
    """The size of a gold export. `disputed` has the indexes of the omitted sentences by document name."""

    document_count: int
    sentence_count: int
    disputed: dict[str, list[int]]


class _ComparisonSummary(NamedTuple):
    last_action_id: int
    document_name: str
    gold_sentence_count: int
    disputed_sentences: list[int]
    has_pending_sentences: bool


type _SummaryCache = dict[tuple[DocumentScope, int], _ComparisonSummary]

_summary_caches: WeakKeyDictionary[Database, _SummaryCache] = WeakKeyDictionary()


def resolve_dispute(
    project: Project, comparison: VersionComparison, sentence: int, kept_keys: Collection[str]
) -> Settlement:
    """Finish `sentence` in the project version, with the differences in `kept_keys`. This can be undone.

    Raise `ConflictError` if the sentence has changed since `comparison` was loaded.
    """
    document_id, label = comparison.project_review.record.id, f"Settled sentence {sentence + 1}"
    _settle_sentences(project, comparison, {sentence}, kept_keys, label)
    action = next(
        action for action in reversed(project.review(document_id).record.log) if action.label == label
    )
    return Settlement(document_id, sentence, action.id)


def undo_settlement(project: Project, settlement: Settlement) -> None:
    """Undo `settlement`. Raise `ConflictError` if it is not the last active action on its document."""
    review = project.review(settlement.document_id)
    if [action.id for action in review.undo_stacks.done[-1:]] != [settlement.action_id]:
        raise ConflictError("the document has later changes; use the history in the editor")
    project.undo(settlement.document_id)


def merge_agreed_sentences(project: Project, comparison: VersionComparison) -> None:
    if sentences := comparison.mergeable_sentences:
        label = f"Merged {format_count(len(sentences), 'sentence')} that the curators agree on"
        _settle_sentences(project, comparison, sentences, (), label)


def merge_all_agreed_sentences(
    project: Project, document_ids: Iterable[int], on_progress: Callable[[int], object]
) -> None:
    """Apply `merge_agreed_sentences` to each document, in a separate action for each."""
    for document_id in document_ids:
        merge_agreed_sentences(project, VersionComparison.load(project, document_id))
        on_progress(1)


def _settle_sentences(
    project: Project,
    comparison: VersionComparison,
    sentences: set[int],
    kept_keys: Collection[str],
    label: str,
) -> None:
    document_id = comparison.project_review.record.id

    def apply_choices(edit: Edit) -> str:
        current = VersionComparison.load(project, document_id)
        if any(current.has_changed_since(comparison, sentence) for sentence in sentences):
            raise ConflictError("this has changed since the page was loaded; review it and try again")
        for sentence in sentences if kept_keys else ():
            current.check_required_roles(sentence, kept_keys)
        current.apply_choices(edit, sentences, kept_keys)
        return label

    project.run_action([document_id], apply_choices)


def list_finished_versions(project: Project) -> dict[int, list[DocumentVersion]]:
    """Return the versions that have a finished sentence, by document ID. The project version comes first."""
    versions_by_document = defaultdict(list)
    for version in assignment.list_versions(project):
        if version.finished_count:
            document_id = version.id if version.curator == project.scope.curator else version.source_id or 0
            versions_by_document[document_id].append(version)
    return dict(sorted(versions_by_document.items()))


def list_pending_adjudications(project: Project) -> list[int]:
    """Return the IDs of the documents in which a curator has finished text, if unsettled or since revised."""
    versions_by_document = list_finished_versions(project)
    with project.database.begin_read() as transaction:
        action_ranges = defaultdict(ActionRange, transaction.actions.get_action_ranges(project.id))

    def has_revisions(document_id: int, versions: list[DocumentVersion]) -> bool:
        first_action_id = action_ranges[document_id].first_id
        has_later_action = any(
            action_ranges[version.id].last_id > first_action_id for version in versions[1:]
        )
        return has_later_action and has_pending_sentences(project, document_id)

    return [
        document_id
        for document_id, versions in versions_by_document.items()
        if versions[-1].curator and (not _is_settled(versions[0]) or has_revisions(document_id, versions))
    ]


def has_pending_sentences(project: Project, document_id: int) -> bool:
    return _get_comparison_summary(project, document_id).has_pending_sentences


def count_gold(project: Project) -> GoldCounts:
    """A document is loaded only if a curator's finished text has another version to conflict with."""
    sentence_counts = []
    disputed: dict[str, list[int]] = {}
    versions_by_document = list_finished_versions(project)
    with project.database.begin_read() as transaction:
        edited_ids = transaction.actions.get_action_ranges(project.id).keys()
    for document_id, versions in versions_by_document.items():
        first = versions[0]
        is_only_version = len(versions) == 1 and (first.id == document_id or document_id not in edited_ids)
        if _is_settled(first) or is_only_version:
            sentence_counts.append(first.finished_count)
            continue
        summary = _get_comparison_summary(project, document_id)
        sentence_counts.append(summary.gold_sentence_count)
        if summary.disputed_sentences:
            disputed[summary.document_name] = summary.disputed_sentences
    return GoldCounts(sum(map(bool, sentence_counts)), sum(sentence_counts), disputed)


def describe_disputes(disputed: Mapping[str, Collection[int]]) -> str:
    sentences = format_count(sum(map(len, disputed.values())), "sentence")
    documents = format_count(len(disputed), "document")
    return f"Not gold, because it is disputed and nobody has settled it: {sentences} in {documents}."


def _is_settled(version: DocumentVersion) -> bool:
    return not version.curator and version.finished_count == version.sentence_count


def _get_comparison_summary(project: Project, document_id: int) -> _ComparisonSummary:
    """Finished text changes only through an action, so a summary is valid until the next one."""
    with project.database.begin_read() as transaction:
        last_action_id = transaction.actions.get_last_action_id(document_id)
    cache = _summary_caches.setdefault(project.database, {})
    summary = cache.get((project.scope, document_id))
    if summary is None or summary.last_action_id != last_action_id:
        comparison = VersionComparison.load(project, document_id)
        summary = cache[project.scope, document_id] = _ComparisonSummary(
            last_action_id,
            comparison.project_review.record.original.name,
            len(comparison.project_review.finished | comparison.agreed_sentences),
            list(comparison.disputes),
            bool(comparison.pending),
        )
    return summary
