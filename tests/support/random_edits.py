"""A scripted engine and random editor actions for the text of `build_sample_document`."""

from dataclasses import replace

from sample_documents import build_sample_document

from eventnest.core.curation.operations import OPERATIONS
from eventnest.core.documents.document import Argument, Attribute, Event, IdAllocator, Mention, Span
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.pipeline import Engine


class ScriptedEngine(Engine):
    """Predicts a Phosphorylation (inner event) of every entity, and a Regulation (outer event) of that.

    `trigger_extension` lengthens the inner trigger of the first sentence by that many characters.
    """

    name, schema, threshold = "scripted", load_built_in_schema(), 0.5

    def __init__(self, inner_score=0.9, outer_score=0.6, is_negated=False, trigger_extension=0):
        self._inner_score, self._outer_score = inner_score, outer_score
        self._is_negated, self._trigger_extension = is_negated, trigger_extension

    def tag_entities(self, documents):
        tagged = build_sample_document().strip_events()
        return [tagged if document.lacks_entities(["Protein"]) else document for document in documents]

    def predict(self, documents, threshold):
        return [self._add_events(document) for document in documents]

    def _add_events(self, document):
        allocate_id, annotations = IdAllocator(document.by_id).allocate, []
        for sentence, inner_span, outer_span in [
            (Span(0, 49), Span(13, 28 + self._trigger_extension), Span(5, 12)),
            (Span(50, 87), Span(55, 60), Span(67, 70)),
        ]:
            entities = [entity for entity in document.given_entities if sentence.contains_span(entity.span)]
            inner_trigger = Mention.from_span(document.text, inner_span, allocate_id("T"), "Phosphorylation")
            outer_trigger = Mention.from_span(document.text, outer_span, allocate_id("T"), "Regulation")
            if entities:
                annotations += [inner_trigger, outer_trigger]
            for entity in entities:
                inner = _build_event(allocate_id("E"), inner_trigger, entity.id, self._inner_score)
                outer = _build_event(allocate_id("E"), outer_trigger, inner.id, self._outer_score)
                annotations += [inner, outer]
                if self._is_negated:
                    annotations.append(Attribute(allocate_id("M"), "Negation", inner.id))
        return replace(document, annotations=(*document.annotations, *annotations), annotated=True)


def _build_event(id, trigger, theme_id, score):
    return Event(id, trigger.type, trigger.id, (Argument("Theme", theme_id),), score)


def find_nested_pair(editor, entity_id):
    """Return the IDs of the inner and the outer event that `ScriptedEngine` predicted for `entity_id`."""
    get_referrers = editor.review.visible_document.get_referrers
    (inner,) = get_referrers(entity_id)
    return inner.id, next(
        referrer.id for referrer in get_referrers(inner.id) if referrer.type == "Regulation"
    )


def apply_random_action(editor, rng, excluded_operations=()):
    operation, arguments = choose_action(editor, rng, excluded_operations)
    editor.project.apply(editor.id, operation, **arguments)


def choose_action(editor, rng, excluded_operations=()):
    """Return a random operation that is not in `excluded_operations`, and its arguments."""
    review, schema = editor.review, load_built_in_schema()
    id = rng.choice([*review.statuses] * 3 + [*review.visible_document.mentions])
    other_id = rng.choice([*review.statuses, *review.visible_document.mentions])
    span = rng.choice([(0, 4), (5, 12), (13, 28), (43, 48), (55, 60), (67, 70), (82, 86), (40, 60)])
    argument = ":".join(
        rng.choice(getattr(review.annotations_by_key[id], "arguments", ()) or [("Theme", "T1")])
    )
    type = rng.choice(["Binding", "Regulation", "Phosphorylation", "Protein"])
    link_arguments = {
        "id": id,
        "role": rng.choice(list(schema.events["Regulation"])),
        "target": rng.choice([other_id, other_id, ("Entity", span)]),
    }
    arguments_by_operation = {
        "accept": {"id": id},
        "reject": {"id": id},
        "mark_unsure": {"id": id, "on": rng.random() < 0.3},
        "add_entity": {"type": "Protein", "span": span},
        "add_event": {"type": type, "span": span, "arguments": [("Theme", other_id)]},
        "set_type": {"id": id, "type": type},
        "set_span": {"id": id, "span": span},
        "set_argument": link_arguments
        | rng.choice([{}, {"replaces": argument}, {"replaces": argument, "copy": True}]),
        "remove_argument": {"id": id, "argument": argument},
        "split": {"id": id, "argument": argument},
        "set_flag": {"id": id, "flag": "Negation", "on": rng.random() < 0.6},
        "set_note": {"id": id, "text": rng.choice(["", "a\nnote"])},
        "set_reference": {"id": other_id, "reference": rng.choice(["", "DB:1"])},
        "set_equiv": {"id": rng.choice(["T1", "T2", "T3"]), "other": rng.choice([other_id, "T4", None])},
        "finish": {"sentence": rng.choice([0, 1])},
        "reopen": {"sentence": rng.choice([0, 1])},
    }
    assert arguments_by_operation.keys() == OPERATIONS.keys()
    operation = rng.choice(
        [
            *(name for name in arguments_by_operation if name not in excluded_operations),
            "set_argument",
            "set_argument",
        ]
    )
    return operation, arguments_by_operation[operation]
