"""Span-level metrics: entities, triggers, and flat events by DuEE's official metric."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from eventnest.core.documents.conventions import ALIAS
from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.evaluation.counts import Counts

_TRIGGER_CATEGORY = "trigger"
# DuEE's roles that have their own row in the scores. All other roles are in the category "other".
_ROLE_CATEGORIES = {"时间": "time", "date": "time", "地点": "place"}

# (category, key) pairs. Items match if both parts are equal.
type _Items = set[tuple[str, Hashable]]


def count_entity_matches(gold: Document, prediction: Document) -> dict[str, Counts]:
    """Count exact span matches of given entities by type, in the finished text of `gold`."""

    def is_finished(span: Span) -> bool:
        return gold.finished is None or any(finished.contains_span(span) for finished in gold.finished)

    def collect_entities(document: Document) -> _Items:
        return {(entity.type, entity.span) for entity in document.given_entities if is_finished(entity.span)}

    return _count_exact_matches(collect_entities(gold), collect_entities(prediction))


def count_flat_matches(gold: Document, prediction: Document) -> dict[str, Counts]:
    """Count matches of event type, role and exact span, as "trigger", "time", "place" and "other"."""
    return _count_exact_matches(_collect_flat_items(gold), _collect_flat_items(prediction))


def count_duee_matches(gold: Document, prediction: Document) -> Counts:
    """Score each predicted argument by its similarity to the best gold alias of its event type and role.

    Equal arguments count once. Matching is one to one, and greedy by descending similarity.
    """
    gold_aliases: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for type, role, mention in _iterate_arguments(gold):
        names = [mention.text, *(note.tail for note in gold.get_referrers(mention.id) if note.type == ALIAS)]
        gold_aliases[type, role].setdefault(mention.text.lower(), []).extend(name.lower() for name in names)
    predicted = {(type, role, mention.text.lower()) for type, role, mention in _iterate_arguments(prediction)}
    candidates = (
        (max(_compute_similarity(text, alias) for alias in aliases), (type, role, text), (type, role, name))
        for type, role, text in predicted
        for name, aliases in gold_aliases[type, role].items()
    )
    total_similarity, matched_predicted, matched_gold = 0.0, set(), set()
    for similarity, predicted_argument, gold_argument in sorted(candidates, reverse=True):
        if predicted_argument not in matched_predicted and gold_argument not in matched_gold:
            total_similarity += similarity
            matched_predicted.add(predicted_argument)
            matched_gold.add(gold_argument)
    return Counts(sum(map(len, gold_aliases.values())), total_similarity, len(predicted), total_similarity)


def _count_exact_matches(gold: _Items, predicted: _Items) -> dict[str, Counts]:
    gold_counts, predicted_counts, match_counts = (
        Counter(category for category, _ in items) for items in (gold, predicted, gold & predicted)
    )
    return {
        category: Counts(
            gold_counts[category], match_counts[category], predicted_counts[category], match_counts[category]
        )
        for category in gold_counts | predicted_counts
    }


def _collect_flat_items(document: Document) -> _Items:
    triggers = ((_TRIGGER_CATEGORY, (e.type, document.anchor(e.id).span)) for e in document.events)
    arguments = (
        (_ROLE_CATEGORIES.get(role, "other"), (type, role, mention.span))
        for type, role, mention in _iterate_arguments(document)
    )
    return {*triggers, *arguments}


def _iterate_arguments(document: Document) -> Iterator[tuple[str, str, Mention]]:
    """Yield the event type, base role and mention of each argument. A nested event yields its trigger."""
    for event in document.events:
        yield from ((event.type, a.base_role, document.anchor(a.target)) for a in event.arguments)


def _compute_similarity(first: str, second: str) -> float:
    """Return the F1 of two strings as multisets of characters."""
    return 2 * (Counter(first) & Counter(second)).total() / (len(first) + len(second))
