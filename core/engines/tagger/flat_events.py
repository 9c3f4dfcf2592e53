"""Grouping tagged triggers and arguments into flat events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.event_tree import ArgumentValue, EventTree, Phrase
from eventnest.core.engines.tagger.tag_scheme import TRIGGER_LABEL
from eventnest.core.engines.tagger.task import LabeledSpan


def build_flat_events(window_spans: Iterable[LabeledSpan], schema: Schema) -> Iterator[EventTree]:
    """Attach each argument to the nearest trigger of its event type whose role is not yet full."""
    spans_by_type = defaultdict(list)
    for labeled in window_spans:
        spans_by_type[labeled.event_type].append(labeled)
    for event_type, spans in spans_by_type.items():
        roles = schema.events[event_type]
        arguments_by_trigger: dict[LabeledSpan, list[tuple[str, ArgumentValue]]] = {
            labeled: [] for labeled in spans if labeled.label == TRIGGER_LABEL
        }
        for span, _, role, _ in (labeled for labeled in spans if labeled.label != TRIGGER_LABEL):
            value = Phrase(min(roles[role].targets & schema.predicted_entity_types), (span,))
            for trigger in sorted(arguments_by_trigger, key=lambda trigger: trigger.span.get_distance(span)):
                if roles[role].has_capacity(sum(name == role for name, _ in arguments_by_trigger[trigger])):
                    arguments_by_trigger[trigger].append((role, value))
                    break
        for trigger, arguments in arguments_by_trigger.items():
            ordered = sorted(dict.fromkeys(arguments), key=lambda argument: list(roles).index(argument[0]))
            yield EventTree(Phrase(event_type, (trigger.span,)), tuple(ordered), (), trigger.probability)
