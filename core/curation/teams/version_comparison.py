"""Comparing the versions of one document: which sentences are agreed, and which claims differ."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from eventnest.core.curation.access import Permission
from eventnest.core.curation.project import Project
from eventnest.core.documents.document import Attribute, Event, Mention, Note
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.errors import ValidationError
from eventnest.core.review.claims import Claim, ClaimSet, apply_claims
from eventnest.core.review.conflicts import LeadDecisions, find_revised_sentences
from eventnest.core.review.edit import Edit
from eventnest.core.review.log import Action
from eventnest.core.review.state import Review
from eventnest.core.store.scope import DocumentScope

# A curator version is named after its curator. This is the name of the project version.
PROJECT_VERSION = ""


class Difference(NamedTuple):
    """A claim that only the versions in `version_names` have. These may include `PROJECT_VERSION`."""

    key: str
    version_names: list[str]


class SentenceCounts(NamedTuple):
    """The number of a document's sentences in each stage of adjudication."""

    pending: int
    agreed: int
    settled: int
    unfinished: int


class VersionComparison:
    """The project version and the curator versions of one document.

    A sentence is gold if it is settled, which means finished in `project_review`, or if it is one of the
    `agreed_sentences`. `closed_curators` are no longer users: their finished sentences count, and a merge
    does not wait for their other sentences.
    """

    def __init__(
        self,
        project_review: Review,
        curator_reviews: Mapping[str, Review],
        schema: Schema,
        closed_curators: Collection[str] = (),
    ) -> None:
        self.project_review = project_review
        self.curator_reviews = curator_reviews
        self.closed_curators = closed_curators
        self._schema = schema
        # The order determines that of `all_claims`, and so that of the lines in an export.
        self.reviews = {**curator_reviews, PROJECT_VERSION: project_review}
        self.finished_by = {
            sentence: names
            for sentence in range(len(project_review.sentences))
            if (names := [name for name, review in curator_reviews.items() if sentence in review.finished])
        }

    @classmethod
    def load(cls, project: Project, document_id: int) -> VersionComparison:
        """Requires `Permission.MANAGE` if the document has curator versions."""
        project_review = project.review(document_id)
        with project.database.begin_read() as transaction:
            records = {
                curator: transaction.documents.load_record(DocumentScope(project.id, curator), version_id)
                for curator, version_id in transaction.assignments.get_version_ids(document_id).items()
            }
            closed_curators = records.keys() - transaction.users.list_users().keys() if records else set()
        if records:
            project.user.require_permission(project.database, Permission.MANAGE)
        curator_reviews = {curator: Review(record) for curator, record in records.items()}
        return cls(project_review, curator_reviews, project.schema, closed_curators)

    @cached_property
    def claims(self) -> dict[str, ClaimSet]:
        """The claims of each version that can take part in a comparison, by version name."""
        return {
            name: ClaimSet(review, review.document)
            for name, review in self.reviews.items()
            if review.finished or (name == PROJECT_VERSION and review.record.log)
        }

    @cached_property
    def all_claims(self) -> dict[str, Claim]:
        return {key: claim for claim_set in self.claims.values() for key, claim in claim_set.claims.items()}

    @cached_property
    def _unsettled_sentences(self) -> set[int]:
        return self.finished_by.keys() - self.project_review.finished

    @cached_property
    def conflicts(self) -> set[int]:
        """The unsettled sentences in which a finished version contradicts a decision in `project_review`."""
        if not (self._unsettled_sentences and self.project_review.decisions):
            return set()
        decisions = LeadDecisions(self.project_review, self.claims[PROJECT_VERSION])
        return {
            sentence
            for sentence in self._unsettled_sentences
            if any(
                decisions.conflicts_with(self.claims[name], sentence) for name in self.finished_by[sentence]
            )
        }

    @cached_property
    def revisions(self) -> dict[int, list[str]]:
        """By settled sentence, the curators who have since finished or changed it, and differ from it."""
        revisions = defaultdict(list)
        for name, review in self.curator_reviews.items():
            if common_sentences := review.finished & self.project_review.finished:
                for sentence in find_revised_sentences(
                    self.project_review,
                    self.claims[PROJECT_VERSION],
                    review,
                    self.claims[name],
                    common_sentences,
                ):
                    revisions[sentence].append(name)
        return dict(sorted(revisions.items()))

    @cached_property
    def disputes(self) -> dict[int, list[Difference]]:
        """The differences in each sentence that a curator has finished and that is not gold.

        The list can be empty if a lead has reopened the sentence, or marked an event in it as unsure.
        """
        return {
            sentence: differences
            for sentence in sorted(self._unsettled_sentences)
            if (differences := self._list_differences(sentence))
            or PROJECT_VERSION in self.get_version_names(sentence)
        }

    @cached_property
    def pending(self) -> dict[int, list[Difference]]:
        """The sentences to adjudicate: the `disputes`, and the `revisions`, which are still gold."""
        revised = {sentence: self._list_differences(sentence) for sentence in self.revisions}
        return dict(sorted((self.disputes | revised).items()))

    @property
    def agreed_sentences(self) -> set[int]:
        """The unsettled sentences in which all versions that have finished them are equal."""
        return self._unsettled_sentences - self.disputes.keys()

    @property
    def mergeable_sentences(self) -> set[int]:
        """The agreed sentences that are finished in every version that is not closed."""
        active_curators = {name for name in self.curator_reviews if name not in self.closed_curators}
        return {
            sentence
            for sentence in self.agreed_sentences
            if active_curators.issubset(self.finished_by[sentence])
        }

    def count_sentences(self) -> SentenceCounts:
        counts = (
            len(self.pending),
            len(self.mergeable_sentences),
            len(self.project_review.finished) - len(self.revisions),
        )
        return SentenceCounts(*counts, unfinished=len(self.project_review.sentences) - sum(counts))

    def list_visible_sentences(self, user_name: str) -> list[int]:
        """Return the `pending` sentences, without those that `user_name` has yet to finish as a curator."""
        review = self.curator_reviews.get(user_name)
        return [sentence for sentence in self.pending if review is None or sentence in review.finished]

    def get_version_names(self, sentence: int) -> list[str]:
        """Return the names of the versions that are compared in `sentence`."""
        has_project_version = (
            sentence in self.project_review.finished
            or sentence in self.project_review.reopened
            or sentence in self.conflicts
        )
        return [*([PROJECT_VERSION] if has_project_version else []), *self.finished_by.get(sentence, ())]

    def get_version_keys(self, sentence: int, name: str) -> list[str]:
        """Return the keys of the differences to keep so that the pending `sentence` equals version `name`."""
        return [difference.key for difference in self.pending[sentence] if name in difference.version_names]

    def has_changed_since(self, earlier: VersionComparison, sentence: int) -> bool:
        """Return whether `sentence` has been settled, or has other versions or claims than in `earlier`."""
        return (
            (sentence not in self._unsettled_sentences and sentence not in self.revisions)
            or self.get_version_names(sentence) != earlier.get_version_names(sentence)
            or self._get_versions_by_claim(sentence) != earlier._get_versions_by_claim(sentence)
        )

    def _get_versions_by_claim(self, sentence: int) -> dict[str, list[str]]:
        versions_by_claim: dict[str, list[str]] = {}
        for name in self.get_version_names(sentence):
            for key in self.claims[name].by_sentence[sentence]:
                versions_by_claim.setdefault(key, []).append(name)
        return versions_by_claim

    @cached_property
    def _claim_indexes(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.all_claims)}

    def _list_differences(self, sentence: int) -> list[Difference]:
        """Return the differences in `sentence`, each after those that it refers to."""
        return sorted(
            self._find_differences(sentence), key=lambda difference: self._claim_indexes[difference.key]
        )

    def _find_differences(self, sentence: int) -> Iterator[Difference]:
        """Skip notes, and each attribute that is in exactly the versions that have its event."""
        versions_by_claim, all_names = self._get_versions_by_claim(sentence), self.get_version_names(sentence)
        for key, names in versions_by_claim.items():
            claim = self.all_claims[key]
            is_implied = (
                isinstance(claim.annotation, Attribute)
                and versions_by_claim.get(claim.annotation.target) == names
            )
            if names != all_names and not (is_implied or claim.is_note):
                yield Difference(key, names)

    def describe_difference(self, difference: Difference) -> str:
        document = self.reviews[difference.version_names[0]].document
        ids_by_key = {
            key: annotation_id for annotation_id, key in self.claims[difference.version_names[0]].keys.items()
        }
        descriptions = verbalize_events(document, self._schema)

        def describe_claim(key: str) -> str:
            annotation_id = ids_by_key[key]
            text = f"“{document.anchor(annotation_id).text}”"
            return f"{descriptions[annotation_id]}, at {text}" if annotation_id in descriptions else text

        annotation = self.all_claims[difference.key].annotation
        heading = annotation.value if isinstance(annotation, Note) else annotation.type.replace("_", " ")
        keys = [difference.key] if isinstance(annotation, Mention | Event) else annotation.references
        return f"{heading}: {' and '.join(map(describe_claim, keys))}"

    def apply_choices(self, edit: Edit, sentences: set[int], kept_keys: Collection[str] = ()) -> None:
        """Finish `sentences` in `edit` with their agreed claims and the differences in `kept_keys`."""
        dropped_keys = {
            difference.key for sentence in sentences for difference in self._find_differences(sentence)
        } - set(kept_keys)
        keys = {key for sentence in sentences for key in self._get_versions_by_claim(sentence)} - dropped_keys
        dangling_keys = {
            key for key in keys if dropped_keys.intersection(self.all_claims[key].annotation.references)
        }
        if dangling_keys.intersection(kept_keys):
            raise ValidationError("an annotation that you keep refers to one that you leave out")
        apply_claims(edit, self.all_claims, keys - dangling_keys, sentences)

    def check_required_roles(self, sentence: int, kept_keys: Collection[str]) -> None:
        """Raise `ValidationError` if a kept event that only the project version has lacks a required role."""
        for difference in self._find_differences(sentence):
            if difference.key not in kept_keys or difference.version_names != [PROJECT_VERSION]:
                continue
            event, review = (
                self.claims[PROJECT_VERSION].claims[difference.key].annotation,
                self.project_review,
            )
            if (
                not isinstance(event, Event)
                or review.imported.get(event.id) == review.annotations_by_key[event.id]
            ):
                continue
            if missing_roles := self._schema.find_missing_roles(event):
                raise ValidationError(
                    f"{self.describe_difference(difference)} needs a {missing_roles[0]}; "
                    "add one in the editor"
                )

    def build_merged_review(self) -> Review:
        """Return the project version with the agreed sentences merged into it. Nothing is stored."""
        if not self.agreed_sentences:
            return self.project_review
        edit, record = Edit(self.project_review, self._schema), self.project_review.record
        self.apply_choices(edit, self.agreed_sentences)
        action = Action(record.last_action_id + 1, "", "", "", datetime.now(UTC), edit.changes, None)
        return Review(record._replace(log=(*record.log, action)))
