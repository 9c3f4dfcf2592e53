"""Claims: annotations keyed by content instead of ID, for comparing and merging versions of a document."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from eventnest.core.documents.conventions import PARENT_ROLES
from eventnest.core.documents.document import (
    Annotation,
    Attribute,
    Document,
    Equiv,
    Event,
    Mention,
    Note,
    Relation,
    remap_references,
)
from eventnest.core.documents.keys import build_event_key
from eventnest.core.review.edit import Edit
from eventnest.core.review.state import NON_UNIQUE_IDS, EventStatus, Review


class Claim(NamedTuple):
    """An annotation whose references are claim keys, and the index of its sentence.

    Only the prefix of the annotation's own ID is meaningful in another version.
    """

    annotation: Annotation
    sentence_index: int

    @property
    def is_dependent_mention(self) -> bool:
        """Whether it is a trigger or a site, which is kept or dropped with its events."""
        return isinstance(self.annotation, Mention) and not self.annotation.given

    @property
    def is_note(self) -> bool:
        return isinstance(self.annotation, Note) and self.annotation.id[0] == "#"


def _compute_claim_key(annotation: Annotation) -> str:
    """Hash `annotation`, whose references are already claim keys."""
    content = type(annotation).__name__, annotation.type, _get_compared_content(annotation)
    return blake2b(repr(content).encode(), digest_size=10).hexdigest()


def _get_compared_content(annotation: Annotation) -> object:
    """The order of arguments is ignored, but the parent argument of each site is significant."""
    match annotation:
        case Mention():
            return annotation.given, annotation.fragments
        case Event():
            targets = {(a.base_role, a.number): a.target for a in annotation.arguments}
            arguments = (
                (a.base_role, (a.target, targets.get((PARENT_ROLES.get(a.base_role, ""), a.number), "")))
                for a in annotation.arguments
            )
            key = build_event_key(annotation.trigger, arguments)
            # The repr of a frozenset depends on insertion order.
            return key.trigger, sorted(key.argument_counts)
        case Attribute():
            return annotation.target, annotation.value, annotation.value or annotation.tail
        case Relation():
            return sorted(annotation.arguments)
    return sorted(annotation.references)


class ClaimSet:
    """The claims of `document`, which is one of the documents of `review`.

    `claims` is by claim key, in topological order. `keys` maps annotation IDs to claim keys. `by_sentence`
    has the claim keys for each sentence index, without those of dependent mentions.
    """

    def __init__(self, review: Review, document: Document) -> None:
        self._review, self._document = review, document
        self.claims: dict[str, Claim] = {}
        self.keys: dict[str, str] = {}
        self.by_sentence: dict[int, set[str]] = defaultdict(set)
        for annotation in document.annotations:
            self.register_annotation(annotation)

    def register_annotation(self, annotation: Annotation) -> str | None:
        """Add the claim of `annotation` and return its key.

        Return None if it has no text position, or refers to something other than a mention or an event.
        """
        if annotation.id in self.keys:
            return self.keys[annotation.id]
        by_id = self._document.by_id
        reference_keys = [
            self.register_annotation(by_id[id]) if isinstance(by_id.get(id), Mention | Event) else None
            for id in annotation.references
        ]
        if isinstance(annotation, Mention):
            sentence_index = self._review.get_sentence_index_at(annotation.span.start)
        elif reference_keys and all(reference_keys):
            indices = [self.claims[str(key)].sentence_index for key in reference_keys]
            sentence_index = min(indices) if isinstance(annotation, Equiv) else indices[0]
        else:
            return None
        claim = Claim(remap_references(annotation, self.keys), sentence_index)
        key = _compute_claim_key(claim.annotation)
        if annotation.id not in NON_UNIQUE_IDS:
            self.keys[annotation.id] = key
        self.claims.setdefault(key, claim)
        if not claim.is_dependent_mention:
            self.by_sentence[sentence_index].add(key)
        return key

    def get_compared_keys(self, sentence_index: int) -> set[str]:
        """Return the keys in a sentence on which versions can differ: all but notes."""
        return {key for key in self.by_sentence[sentence_index] if not self.claims[key].is_note}


def apply_claims(
    edit: Edit, claims: dict[str, Claim], requested_keys: Iterable[str], sentence_indices: set[int]
) -> None:
    """Make the sentences contain exactly `requested_keys` and their dependencies, and finish them.

    `claims` must be in topological order. A claim that would change another finished sentence is skipped.
    Existing notes are kept.
    """
    review = edit.review
    existing = ClaimSet(review, review.full_document)
    active_keys = {existing.register_annotation(annotation) for annotation in review.document.annotations}
    keys_by_id = {
        id: key
        for id, annotation in review.annotations_by_key.items()
        if (key := existing.register_annotation(annotation))
    }
    locked_indices = review.finished - sentence_indices
    applicable_keys: set[str] = set()
    for key, claim in claims.items():
        is_allowed = (
            claim.is_dependent_mention or claim.sentence_index not in locked_indices or key in active_keys
        )
        if is_allowed and applicable_keys.issuperset(claim.annotation.references):
            applicable_keys.add(key)
    required_keys = applicable_keys.intersection(requested_keys)
    for key in reversed(claims):
        if key in required_keys:
            required_keys.update(claims[key].annotation.references)
    required_claims = {key: claim for key, claim in claims.items() if key in required_keys}
    kept_ids = _put_claims(edit, required_claims, keys_by_id)
    for id, key in keys_by_id.items():
        if id in kept_ids or id in review.rejected or review.statuses.get(id) is EventStatus.NEAR_MISS:
            continue
        claim, annotation = existing.claims[key], review.annotations_by_key[id]
        is_dropped_with_target = isinstance(annotation, Attribute) and annotation.target not in kept_ids
        if claim.sentence_index in sentence_indices and not (
            claim.is_dependent_mention or claim.is_note or is_dropped_with_target
        ):
            edit.reject_annotation(id)
    edit.changes.sentences |= dict.fromkeys(sorted(sentence_indices), True)


def _put_claims(edit: Edit, claims: dict[str, Claim], keys_by_id: dict[str, str]) -> set[str]:
    """Accept or create an annotation for each of `claims`, and return their IDs.

    `keys_by_id` has the claim key of each existing annotation.
    """
    review = edit.review
    # Among duplicates, an annotation in the draft sorts last, so its ID is the one that is kept.
    sorted_ids = sorted(keys_by_id, key=lambda id: id in review.document.by_id)
    ids_by_key = {keys_by_id[id]: id for id in sorted_ids}
    canonical_ids = {id: ids_by_key[key] for id, key in keys_by_id.items()}
    for key, claim in claims.items():
        if (id := ids_by_key.get(key)) is None:
            annotation = remap_references(claim.annotation, ids_by_key)
            id = ids_by_key[key] = edit.id_allocator.allocate(annotation.id[0])
            edit.put_annotation(
                annotation if isinstance(annotation, Equiv) else replace(annotation, id=id), id
            )
        elif id not in review.imported or id in review.decisions or isinstance(claim.annotation, Event):
            edit.put_annotation(remap_references(review.annotations_by_key[id], canonical_ids), id)
    return {ids_by_key[key] for key in claims}
