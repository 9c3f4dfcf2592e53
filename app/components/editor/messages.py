"""The messages that action_transport.js sends, and their validation."""

from functools import cache
from typing import Any

import pydantic
from pydantic.alias_generators import to_camel

from eventnest.core.errors import ValidationError

type Reply = dict[str, Any]


class _Message(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(alias_generator=to_camel, frozen=True)


class RequestMessage(_Message):
    """All unacknowledged actions of a tab. `base_version` is the version of the sentences that it has.

    `actions` are validated one at a time, so that an invalid one gets an error reply and blocks no other.
    """

    request_id: str | None = None
    queue_id: str | None = None
    base_version: str | None = None
    actions: list[dict[str, Any]] = []


class ActionMessage(_Message):
    """One action. The handler of `operation` validates `parameters`."""

    client_id: str
    sequence_number: int
    project_id: int
    is_assigned: bool
    document_id: int
    last_seen_action_id: int | None
    operation: str
    parameters: dict[str, Any]


def parse_message[T](message_type: type[T], value: object) -> T:
    """Validate `value` as `message_type`. Raise `ValidationError`, which names each invalid field."""
    adapter: pydantic.TypeAdapter[T] = _get_type_adapter(message_type)  # type: ignore[arg-type]
    try:
        return adapter.validate_python(value)
    except pydantic.ValidationError as error:
        details = (f"{'.'.join(map(str, item['loc'])) or 'value'}: {item['msg']}" for item in error.errors())
        raise ValidationError(f"the request is invalid ({'; '.join(details)})") from None


_get_type_adapter = cache(pydantic.TypeAdapter)
