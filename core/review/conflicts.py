"""Comparison of a curator's version with the decisions that a lead has made in the project's version."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from eventnest.core.documents.document import Attribute, Event
from eventnest.core.review.claims import ClaimSet
from eventnest.core.review.state import EventStatus, Review

_CONFIRMED_STATUSES = (EventStatus.ACCEPTED, EventStatus.CORRECTED, EventStatus.ADDED)


class LeadDecisions:
    """The decisions in `review`, as claim keys. An undecided suggestion is not a decision.

    `active_claims` holds the claims of `review.document`.
    """

    def __init__(self, review: Review, active_claims: ClaimSet) -> None:
        self._active_claims = active_claims
        all_claims = ClaimSet(review, review.full_document)
        self._required_keys: dict[int, set[str]] = defaultdict(set)
        self._unsure_sentences: set[int] = set()
        for id in review.decisions.keys() - review.rejected:
            annotation = review.annotations_by_key[id]
            if review.is_unsure(id):
                self._unsure_sentences.add(review.get_sentence_index(id))
            elif isinstance(annotation, Event):
                if review.statuses.get(id) in _CONFIRMED_STATUSES:
                    attributes = (a for a in review.document.get_referrers(id) if type(a) is Attribute)
                    for confirmed in (annotation, *attributes):
                        self._require_claim(all_claims.register_annotation(confirmed))
            elif not (type(annotation) is Attribute and annotation.target in review.statuses):
                self._require_claim(all_claims.register_annotation(annotation))
        self._excluded_keys = set(_iterate_replaced_keys(review, all_claims)) - active_claims.claims.keys()

    def _require_claim(self, key: str | None) -> None:
        claim = self._active_claims.claims.get(key or "")
        if key and claim and not (claim.is_dependent_mention or claim.is_note):
            self._required_keys[claim.sentence_index].add(key)

    def conflicts_with(self, version: ClaimSet, sentence_index: int) -> bool:
        """Return whether adopting a sentence from `version` would reverse a decision."""
        keys, required_keys = version.by_sentence[sentence_index], self._required_keys[sentence_index]
        if sentence_index in self._unsure_sentences or not required_keys <= keys:
            return True
        for key in keys:
            claim = version.claims[key]
            annotation = claim.annotation
            if claim.is_note:
                continue
            if not self._excluded_keys.isdisjoint((key, *annotation.references)):
                return True
            # Confirming an event without a flag is a decision against that flag.
            is_new_flag = type(annotation) is Attribute and key not in self._active_claims.claims
            if is_new_flag and required_keys.issuperset(annotation.references):
                return True
        return False


def _iterate_replaced_keys(review: Review, current_claims: ClaimSet) -> Iterator[str]:
    """Yield the claim key of each rejected annotation, and the original key of each decided one."""
    originals = review.annotations_by_key | review.imported | review.suggested
    original_claims = ClaimSet(review, replace(review.full_document, annotations=tuple(originals.values())))
    rejected_ids = review.rejected | {
        id for id, status in review.statuses.items() if status is EventStatus.REJECTED
    }
    decided_ids = [id for id, decision in review.decisions.items() if not decision.pending_status]
    for claim_set, annotations, ids in (
        (current_claims, review.annotations_by_key, rejected_ids),
        (original_claims, originals, decided_ids),
    ):
        for id in ids:
            key = claim_set.register_annotation(annotations[id])
            if key and not claim_set.claims[key].is_dependent_mention:
                yield key


def find_revised_sentences(
    project_review: Review,
    project_claims: ClaimSet,
    curator_review: Review,
    curator_claims: ClaimSet,
    sentence_indices: Collection[int],
) -> Iterator[int]:
    """Yield the `sentence_indices` that a curator finished or changed after a lead finished them.

    A sentence that now matches the project's version is not yielded.
    """
    finishing_action_ids = {
        index: action.id for action in project_review.undo_stacks.done for index in action.changes.sentences
    }
    log = curator_review.record.log
    snapshots: dict[int, tuple[Review, ClaimSet]] = {}
    for index in sentence_indices:
        action_count = bisect_right(log, finishing_action_ids[index], key=lambda action: action.id)
        keys = curator_claims.get_compared_keys(index)
        if action_count == len(log) or keys == project_claims.get_compared_keys(index):
            continue
        if action_count not in snapshots:
            snapshot = Review(curator_review.record._replace(log=log[:action_count]))
            snapshots[action_count] = snapshot, ClaimSet(snapshot, snapshot.document)
        snapshot, snapshot_claims = snapshots[action_count]
        if index not in snapshot.finished or keys != snapshot_claims.get_compared_keys(index):
            yield index
