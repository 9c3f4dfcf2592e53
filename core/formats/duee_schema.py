"""DuEE's schema file: a JSON line for each event type, with its roles."""

import json
from hashlib import md5

from eventnest.core.documents.schema import Role, Schema
from eventnest.core.errors import FormatError
from eventnest.core.formats.json_values import parse_json_values

FILE_NAME = "event_schema.json"
# DuEE's arguments are untyped, so all of them get this entity type.
ARGUMENT_TYPE = "Entity"


def get_event_class(event_type: str) -> str:
    """Return the class that prefixes `event_type`: 财经/交易 for 财经/交易-跌停."""
    return event_type.rpartition("-")[0]


def parse_schema(content: str, file: str) -> Schema:
    """Every role is optional and repeatable, because the file gives no counts."""
    targets = frozenset({ARGUMENT_TYPE})
    try:
        events = {
            record["event_type"].strip(): {
                item["role"]: Role(item["role"], targets, 0, None) for item in record["role_list"]
            }
            for record in parse_json_values(content, file)
        }
    except KeyError, TypeError, AttributeError:
        raise FormatError(file, "each line of a DuEE schema needs an event_type and a role_list") from None
    return Schema((ARGUMENT_TYPE,), events, predicted_entity_types=targets)


def format_schema(schema: Schema) -> str:
    records = (
        {
            "event_type": event_type,
            "role_list": [{"role": role} for role in roles],
            "id": md5(event_type.encode(), usedforsecurity=False).hexdigest(),
            "class": get_event_class(event_type),
        }
        for event_type, roles in schema.events.items()
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
