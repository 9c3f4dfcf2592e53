"""The tokens of the linearized format: T5's subword tokens, followed by the schema's symbols."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.windows import MAX_WINDOW_ENTITIES

# The highest occurrence number that has a symbol.
_MAX_OCCURRENCE = 6


def build_symbols(schema: Schema) -> dict[str, str]:
    """Map each symbol's name to the text that initializes its embedding. The order defines the token IDs."""
    roles = (role for roles in schema.events.values() for role in roles)
    flags = (flag for type in schema.events for flag in schema.get_flags(type))
    return {
        "end": "</s>",
        "(": "(",
        ")": ")",
        **{f"slot {index}": f"<extra_id_{index}>" for index in range(MAX_WINDOW_ENTITIES)},
        **{f"repeat {count}": str(count) for count in range(2, _MAX_OCCURRENCE + 1)},
        **{f"entity {name}": _verbalize_label(name) for name in schema.entities},
        **{f"event {name}": _verbalize_label(name) for name in schema.events},
        **{f"role {name}": _verbalize_label(name) for name in roles},
        **{f"flag {name}": _verbalize_label(name) for name in flags},
    }


def _verbalize_label(label: str) -> str:
    return label.replace("_", " ").lower()


class Vocabulary:
    """Symbols have IDs from `first_symbol_id` up. No text is tokenized to one, so text cannot inject syntax.

    `input_end_id` is T5's token that ends an input. `end_id` is the symbol that ends an output.
    """

    def __init__(
        self,
        schema: Schema,
        first_symbol_id: int,
        tokenize_word: Callable[[str], Sequence[int]],
        input_end_id: int,
    ) -> None:
        self.schema = schema
        self.first_symbol_id = first_symbol_id
        self.input_end_id = input_end_id
        self.symbol_names = list(build_symbols(schema))
        self.tokenize_word = lru_cache(maxsize=100_000)(lambda word: tuple(tokenize_word(word)))
        ids = {name: id for id, name in enumerate(self.symbol_names, first_symbol_id)}

        def select_ids(prefix: str) -> dict[str, int]:
            return {name.removeprefix(prefix): id for name, id in ids.items() if name.startswith(prefix)}

        self.end_id, self.open_id, self.close_id = ids["end"], ids["("], ids[")"]
        self.slot_ids = list(select_ids("slot ").values())
        self.occurrence_ids = {int(count): id for count, id in select_ids("repeat ").items()}
        self.entity_ids, self.event_ids = select_ids("entity "), select_ids("event ")
        self.role_ids, self.flag_ids = select_ids("role "), select_ids("flag ")
        self.labels_by_id = {
            id: label
            for label_ids in (self.entity_ids, self.event_ids, self.role_ids, self.flag_ids)
            for label, id in label_ids.items()
        }
