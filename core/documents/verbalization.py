"""English descriptions of events, such as "IL-4 increases [phosphorylation of STAT6]"."""

from collections import defaultdict

from eventnest.core.documents.conventions import CAUSE, THEME
from eventnest.core.documents.document import Document, Event
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.polarity import FLAG_QUALIFIERS, Modality
from eventnest.core.documents.schema import Schema

_MAX_DESCRIPTION_LENGTH = 400
# The format strings of the verb and of the noun.
_FORMATS = {
    Modality(is_negated=False, is_speculated=False): ("{}s", "{}"),
    Modality(is_negated=True, is_speculated=False): ("does not {}", "no {}"),
    Modality(is_negated=False, is_speculated=True): ("may {}", "possible {}"),
    Modality(is_negated=True, is_speculated=True): ("may not {}", "possibly no {}"),
}


def verbalize_events(document: Document, schema: Schema) -> dict[str, str]:
    """Return the description of each event by ID. Long descriptions are truncated."""
    descriptions: dict[str, str] = {}
    for event in sort_topologically(document.events):
        description = _verbalize_event(document, event, schema, descriptions)
        if len(description) > _MAX_DESCRIPTION_LENGTH:
            description = description[: _MAX_DESCRIPTION_LENGTH - 1] + "…"
        descriptions[event.id] = description
    return descriptions


def _verbalize_event(document: Document, event: Event, schema: Schema, descriptions: dict[str, str]) -> str:
    """`descriptions` must contain the events that are nested in `event`."""
    names_by_role = defaultdict(list)
    for argument in event.arguments:
        id = argument.target
        name = f"[{descriptions[id]}]" if id in descriptions else document.mentions[id].normalized_text
        names_by_role[argument.base_role].append(name)
    phrases = {role: " and ".join(names) for role, names in names_by_role.items()}
    theme, cause = phrases.pop(THEME, ""), phrases.pop(CAUSE, "")
    flags = document.flags(event.id)
    verb_format, noun_format = _FORMATS[Modality.from_flags(flags)]
    template = schema.verbalizations.get(event.type)
    if template and theme and cause:
        clause = f"{cause} {verb_format.format(template.verb)} {theme}"
    else:
        noun = template.noun if template else event.type.replace("_", " ").lower()
        clause = noun_format.format(noun) + (theme and f" of {theme}") + (cause and f" by {cause}")
    details = [f"{role}: {phrase}" for role, phrase in phrases.items()]
    details += [flag for flag in flags if flag not in FLAG_QUALIFIERS]
    return f"{clause} ({'; '.join(details)})" if details else clause
