"""The ensemble engine: merges its members' events into one valid set, scored by logistic regression."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import nn

from eventnest.core.documents.conventions import THEME, is_core_role
from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.keys import EventKey, RoleFilter, build_event_key
from eventnest.core.engines.base import Model
from eventnest.core.engines.calibration import MIN_NEAR_MISS_SCORE, logit, sigmoid
from eventnest.core.engines.cues import add_cue_flags
from eventnest.core.engines.event_tree import ArgumentValue, EventTree, Phrase, build_event_trees
from eventnest.core.engines.inspection import resolve_members
from eventnest.core.engines.integrity import DamagedModelError
from eventnest.core.engines.lookup import MODEL_FILE
from eventnest.core.engines.registry import load_model
from eventnest.core.errors import ModelError

# The score of an event that a member did not propose.
_MISSING_SCORE = MIN_NEAR_MISS_SCORE / 2

# The versions of one event, by member index. They differ only in secondary roles, such as sites.
type _Proposals = dict[int, list[EventTree]]


@dataclass(frozen=True)
class EnsembleSettings:
    """`members` are model references. `weights` has one value for each feature, followed by the bias."""

    members: Sequence[str]
    weights: Sequence[float] = ()


class Ensemble(Model):
    engine_name = "ensemble"
    has_network_files = False
    supports_ensembling = False
    settings: EnsembleSettings

    def __init__(self, members: Sequence[Model], settings: EnsembleSettings) -> None:
        for member in members:
            if not member.supports_ensembling:
                raise ModelError(
                    f"{member.name} cannot be a member of an ensemble, because its engine is "
                    f"{member.engine_name}; give individual event models"
                )
        super().__init__(reduce(or_, (member.schema for member in members)), settings)
        self.members = members

    @classmethod
    def from_settings(cls, settings: EnsembleSettings, device: torch.device) -> Self:
        """Load the members that `settings` names."""
        return cls([load_model(member, device.type, int8=False) for member in settings.members], settings)

    @classmethod
    def from_directory(cls, directory: Path, settings: dict[str, Any], device: torch.device) -> Self:
        members, weights = resolve_members(directory), settings.get("weights", ())
        expected_count = len(members) * len(_AgreementKeys._fields) + 1
        if len(weights) != expected_count:
            raise DamagedModelError(
                directory / MODEL_FILE, f"expected {expected_count} weights, got {len(weights)}"
            )
        return cls.from_settings(EnsembleSettings(members, weights), device)

    def serialize_settings(self) -> dict[str, Any]:
        return {"members": list(self.settings.members), "weights": list(self.settings.weights)}

    def get_optimizable_modules(self) -> list[nn.Module]:
        return [module for member in self.members for module in member.get_optimizable_modules()]

    def predict_trees(self, documents: Sequence[Document]) -> list[list[EventTree]]:
        return [
            proposals.merge_trees(self.predict_probability) for proposals in self.collect_proposals(documents)
        ]

    def collect_proposals(self, documents: Sequence[Document]) -> list[ProposalSet]:
        """Return the proposals for each document. A member's flags include the cues at its own triggers."""
        member_predictions = [
            [
                add_cue_flags(document, member.schema)
                for document in member.predict(documents, MIN_NEAR_MISS_SCORE)
            ]
            for member in self.members
        ]
        return [ProposalSet(self.members, row) for row in zip(*member_predictions, strict=True)]

    def predict_probability(self, features: Sequence[float]) -> float:
        terms = zip(self.settings.weights, [*features, 1], strict=True)
        return sigmoid(sum(weight * feature for weight, feature in terms))


def _build_tree_key(tree: EventTree, role_filter: RoleFilter, nested_role_filter: RoleFilter) -> EventKey:
    """`role_filter` selects the arguments of `tree`, and `nested_role_filter` those of its nested events."""
    arguments = {
        (
            role,
            _build_tree_key(value, nested_role_filter, nested_role_filter)
            if isinstance(value, EventTree)
            else value,
        )
        for role, value in tree.arguments
        if role_filter(role)
    }
    return build_event_key(tree.trigger, arguments)


def _build_core_key(tree: EventTree) -> EventKey:
    """Events with equal core keys are versions of one event."""
    return _build_tree_key(tree, is_core_role, is_core_role)


def _is_theme(role: str) -> bool:
    return role == THEME


class _AgreementKeys(NamedTuple):
    """The keys under which a member can agree with an event, from strictest to loosest."""

    # The core arguments, with nested events compared by their themes.
    event: EventKey
    # The themes alone, at every depth.
    themes: EventKey
    trigger: Phrase

    @classmethod
    def from_tree(cls, tree: EventTree) -> Self:
        return cls(
            _build_tree_key(tree, is_core_role, _is_theme),
            _build_tree_key(tree, _is_theme, _is_theme),
            tree.trigger,
        )


class ProposalSet:
    """The events that `members` propose for one document; `predictions` has one document for each member.

    Where members differ on a span or a secondary argument, the earliest member takes precedence.
    """

    def __init__(self, members: Sequence[Model], predictions: Sequence[Document]) -> None:
        self._members = members
        self._phrases_by_offset: dict[tuple[str, int], Phrase] = {}
        self._proposals_by_key: dict[EventKey, _Proposals] = defaultdict(lambda: defaultdict(list))
        # For each member, its maximum score by (field index in `_AgreementKeys`, key).
        self._max_scores: list[dict[tuple[int, object], float]] = [defaultdict(float) for _ in members]
        for member_index, prediction in enumerate(predictions):
            max_scores = self._max_scores[member_index]
            for tree in build_event_trees(prediction, self._unify_phrase).values():
                self._proposals_by_key[_build_core_key(tree)][member_index].append(tree)
                for key in enumerate(_AgreementKeys.from_tree(tree)):
                    max_scores[key] = max(max_scores[key], tree.score)

    def _unify_phrase(self, phrase_type: str, span: Span) -> Phrase:
        """Return the first phrase of `phrase_type` that overlaps `span`, or else a new one."""
        keys = [(phrase_type, offset) for offset in range(*span)]
        phrase = next(filter(None, map(self._phrases_by_offset.get, keys)), Phrase(phrase_type, (span,)))
        for key in keys:
            self._phrases_by_offset.setdefault(key, phrase)
        return phrase

    def extract_features(self, tree: EventTree) -> list[float]:
        """Return the logit of each member's maximum score under each of the agreement keys of `tree`."""
        keys = list(enumerate(_AgreementKeys.from_tree(tree)))
        return [logit(max(scores[key], _MISSING_SCORE)) for scores in self._max_scores for key in keys]

    def merge_trees(self, predict_probability: Callable[[Sequence[float]], float]) -> list[EventTree]:
        """Return every proposed event, scored by `predict_probability` of its features."""
        # Each member lists nested events first, so they are merged before the events that contain them.
        merged: dict[EventKey, dict[EventTree, EventTree]] = {}

        def get_merged_value(value: ArgumentValue) -> ArgumentValue:
            if not isinstance(value, EventTree):
                return value
            merged_versions = merged[_build_core_key(value)]
            return merged_versions.get(value) or next(iter(merged_versions.values()))

        for key, proposals in self._proposals_by_key.items():
            versions = next(iter(proposals.values()))
            flags, dissent = _select_majority_flags(proposals), tuple(self._find_dissenters(versions[0]))
            score = predict_probability(self.extract_features(versions[0]))
            merged[key] = {}
            for tree in versions:
                arguments = tuple((role, get_merged_value(value)) for role, value in tree.arguments)
                nested_scores = (value.score for _, value in arguments if isinstance(value, EventTree))
                merged[key][tree] = EventTree(
                    tree.trigger, arguments, flags, min([score, *nested_scores]), dissent
                )
        return [tree for merged_versions in merged.values() for tree in merged_versions.values()]

    def _find_dissenters(self, tree: EventTree) -> Iterator[str]:
        """Yield the names of the members that score `tree` below their thresholds."""
        key = 0, _AgreementKeys.from_tree(tree).event
        rows = zip(self._members, self._max_scores, strict=True)
        return (member.name for member, scores in rows if scores[key] < member.threshold)


def _select_majority_flags(proposals: _Proposals) -> tuple[str, ...]:
    """Return the flags that at least half of the members that propose the event set."""
    votes = [flag for versions in proposals.values() for flag in versions[0].flags]
    return tuple(flag for flag in dict.fromkeys(votes) if 2 * votes.count(flag) >= len(proposals))
