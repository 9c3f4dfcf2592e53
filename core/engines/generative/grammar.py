"""The grammar of the output, as guides that list the allowed next tokens and parse the sequence.

    sequence = event* END
    event    = "(" word+ EVENT-TYPE (ROLE value)* FLAG* ")"
    value    = event | SLOT | word+ ENTITY-TYPE

An inner event is written in full inside the outer one, so references are unambiguous and cannot form a
cycle. Each rule is a coroutine: it yields the allowed tokens, and is sent the selected one.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Iterable
from math import prod

from eventnest.core.documents.document import Mention
from eventnest.core.documents.schema import Role
from eventnest.core.engines.event_tree import MAX_DEPTH, ArgumentValue, EntityCandidates, EventTree, Phrase
from eventnest.core.engines.generative.encoding import EncodedInput
from eventnest.core.engines.generative.trie import Tokens, TrieNode

# Beyond this length, only tokens that complete the open events are allowed, so decoding terminates.
MAX_OUTPUT_TOKENS = 400
# A model that writes the same event this often is in a loop, so its sequence is ended.
_MAX_EVENT_REPETITIONS = 3

type Rule[Result] = Generator[Collection[int], int, Result]
# Tokens are the name of a given entity.
type _ParsedValue = EventTree | Phrase | Tokens


class Guide[Result](ABC):
    """The decoding state of one sequence. When it ends, `allowed_tokens` is empty and `result` is set."""

    result: Result

    def __init__(self, encoded_input: EncodedInput) -> None:
        self.encoded_input = encoded_input
        self.vocabulary = encoded_input.vocabulary
        self.tokens: list[int] = []
        self.probabilities: list[float] = []
        self._parser = self._parse_sequence()
        self.allowed_tokens = sorted(next(self._parser))

    def advance(self, token: int, probability: float = 1.0) -> None:
        if token not in self.allowed_tokens:
            raise ValueError(f"token {token} is not allowed after {self.tokens}")
        self.tokens.append(token)
        self.probabilities.append(probability)
        try:
            self.allowed_tokens = sorted(self._parser.send(token))
        except StopIteration as stop:
            self.allowed_tokens, self.result = [], stop.value

    def force_tokens(self, tokens: Iterable[int]) -> list[list[int]]:
        """Advance through `tokens`, and return the tokens that were allowed at each step."""
        allowed_by_step = []
        for token in tokens:
            allowed_by_step.append(self.allowed_tokens)
            self.advance(token)
        return allowed_by_step

    @abstractmethod
    def _parse_sequence(self) -> Rule[Result]: ...

    def _parse_name_or_phrase(
        self, token: int, names: Collection[Tokens], label_ids: Collection[int]
    ) -> Rule[Phrase | Tokens]:
        """Starting with `token`, parse one of `names`, or a phrase followed by one of `label_ids`."""
        node: TrieNode | None = self.encoded_input.phrase_trie if label_ids else None
        prefix: Tokens = ()
        while True:
            prefix += (token,)
            if prefix in names:
                return prefix
            if node and token in label_ids:
                return Phrase(self.vocabulary.labels_by_id[token], tuple(node.spans))
            node = node.children.get(token) if node else None
            names = [name for name in names if name[: len(prefix)] == prefix]
            allowed = {name[len(prefix)] for name in names}
            if node:
                allowed.update(node.children, label_ids if node.spans else ())
            token = yield allowed


class EntityGuide(Guide[list[Mention]]):
    """A list of given entities without repeats: the first curriculum stage, and the first pass of form C."""

    def _parse_sequence(self) -> Rule[list[Mention]]:
        end_id, remaining = self.vocabulary.end_id, dict(self.encoded_input.entities_by_name)
        entities = []
        while (token := (yield {end_id, *(name[0] for name in remaining)})) != end_id:
            name = yield from self._parse_name_or_phrase(token, remaining, ())
            assert not isinstance(name, Phrase)
            entities += remaining.pop(name)
        return entities


class EventGuide(Guide[list[EventTree]]):
    """A list of nested events. Every allowed token can be completed to an event that fits the schema."""

    def __init__(self, encoded_input: EncodedInput) -> None:
        self._schema = encoded_input.vocabulary.schema
        self._unscored_positions: set[int] = set()
        # Item n has the event types that can be completed within n levels of nesting.
        self._feasible_types: list[set[str]] = [set()]
        name_counts = Counter(entities[0].type for entities in encoded_input.entities_by_name.values())
        for _ in range(MAX_DEPTH):
            unlimited_types = self._feasible_types[-1] | self._schema.predicted_entity_types
            self._feasible_types.append(
                {
                    event_type
                    for event_type, roles in self._schema.events.items()
                    if encoded_input.phrase_trie.children
                    and all(
                        role.targets & unlimited_types
                        or sum(name_counts[type] for type in role.targets) >= role.min_count
                        for role in roles.values()
                    )
                }
            )
        super().__init__(encoded_input)

    @property
    def _is_at_length_limit(self) -> bool:
        return len(self.tokens) >= MAX_OUTPUT_TOKENS

    def _parse_sequence(self) -> Rule[list[EventTree]]:
        end_id, open_id = self.vocabulary.end_id, self.vocabulary.open_id
        trees: list[EventTree] = []
        repetition_counts: Counter[Tokens] = Counter()
        event_types = self._feasible_types[MAX_DEPTH]
        can_continue = bool(event_types)
        while (yield {end_id, open_id} if can_continue else {end_id}) != end_id:
            start = len(self.tokens)
            trees.append((yield from self._parse_event(event_types, MAX_DEPTH)))
            event_tokens = tuple(self.tokens[start:])
            repetition_counts[event_tokens] += 1
            can_continue = (
                not self._is_at_length_limit and repetition_counts[event_tokens] < _MAX_EVENT_REPETITIONS
            )
        return trees

    def _parse_event(self, event_types: Collection[str], max_depth: int) -> Rule[EventTree]:
        """Parse an event after its opening bracket."""
        vocabulary = self.vocabulary
        start = len(self.tokens) - 1
        first_token = yield self.encoded_input.phrase_trie.children.keys()
        type_ids = {vocabulary.event_ids[type] for type in event_types}
        trigger = yield from self._parse_name_or_phrase(first_token, (), type_ids)
        assert isinstance(trigger, Phrase)
        roles = self._schema.events[trigger.type]
        arguments: list[tuple[str, ArgumentValue]] = []
        values: dict[str, list[_ParsedValue]] = {name: [] for name in roles}
        flags: list[str] = []
        while True:
            missing_roles = [name for name, role in roles.items() if len(values[name]) < role.min_count]
            open_roles = (
                missing_roles
                if flags or self._is_at_length_limit
                else [name for name, role in roles.items() if role.has_capacity(len(values[name]))]
            )
            choices = {
                name: self._list_choices(roles[name], values[name], max_depth - 1) for name in open_roles
            }
            allowed = {vocabulary.role_ids[name] for name in open_roles if any(choices[name])}
            if not missing_roles:
                allowed.add(vocabulary.close_id)
                allowed.update(
                    vocabulary.flag_ids[flag]
                    for flag in self._schema.get_flags(trigger.type)
                    if flag not in flags
                )
            token = yield allowed
            if token == vocabulary.close_id:
                return EventTree(trigger, tuple(arguments), tuple(flags), self._compute_score(start))
            label, label_position = vocabulary.labels_by_id[token], len(self.tokens) - 1
            if token == vocabulary.flag_ids.get(label):
                flags.append(label)
                self._exclude_from_score(label_position)
                continue
            value = yield from self._parse_value(*choices[label], max_depth - 1)
            values[label].append(value)
            if isinstance(value, Phrase) and not roles[label].min_count:
                self._exclude_from_score(label_position)
            if isinstance(value, EventTree | Phrase):
                arguments.append((label, value))
            else:
                arguments.append((label, EntityCandidates(tuple(self.encoded_input.entities_by_name[value]))))

    def _list_choices(
        self, role: Role, used_values: list[_ParsedValue], max_depth: int
    ) -> tuple[list[Tokens], set[int], set[str]]:
        """Return the given entity names, predicted entity type IDs and event types that can fill `role`."""
        names = [
            name
            for name, entities in self.encoded_input.entities_by_name.items()
            if entities[0].type in role.targets and name not in used_values
        ]
        label_ids = {
            self.vocabulary.entity_ids[type] for type in role.targets & self._schema.predicted_entity_types
        }
        if self._is_at_length_limit and (names or label_ids):
            return names, label_ids, set()
        return names, label_ids, self._feasible_types[max_depth] & role.targets

    def _parse_value(
        self, names: list[Tokens], label_ids: set[int], event_types: set[str], max_depth: int
    ) -> Rule[_ParsedValue]:
        allowed = {name[0] for name in names}
        if label_ids:
            allowed.update(self.encoded_input.phrase_trie.children)
        if event_types:
            allowed.add(self.vocabulary.open_id)
        token = yield allowed
        if token == self.vocabulary.open_id:
            return (yield from self._parse_event(event_types, max_depth))
        return (yield from self._parse_name_or_phrase(token, names, label_ids))

    def _exclude_from_score(self, start: int) -> None:
        """Exclude the tokens from `start` on. An uncertain site or flag does not lower the event's score."""
        self._unscored_positions.update(range(start, len(self.tokens)))

    def _compute_score(self, start: int) -> float:
        return prod(
            probability
            for position, probability in enumerate(self.probabilities[start:], start)
            if position not in self._unscored_positions
        )
