"""Rules that set negation and speculation flags from unambiguous cue words before a trigger.

Every model also predicts these flags, including less explicit cases. The rules guarantee the explicit ones.
"""

import re
from dataclasses import replace

from eventnest.core.documents.conventions import NEGATION, SPECULATION
from eventnest.core.documents.document import Attribute, Document, IdAllocator
from eventnest.core.documents.schema import Schema

# A cue is searched for in this many characters before the trigger.
_MAX_CUE_DISTANCE = 80
# The patterns are case-sensitive, because NO is nitric oxide.
_CUES = {
    NEGATION: r"(?<!whether\sor\s)\bnot|n['’]t|\b(?:cannot|[Nn]o|never|unable|fail(?:s|ed|ure)?\s+to)",
    SPECULATION: r"\b(?:may|might|possibl[ey]|(?:investigat|examin)ed?\s+the)(?:\s+not)?",
}
_ADVERB = r"(?!only|merely|simply|solely|surprisingly|unexpectedly)[a-z]+ly"
# The words that may occur between a cue and its trigger.
_INTERVENING_WORD = rf"be|been|to|able|appear|seem|longer|further|significant|detectable|{_ADVERB}"
_PATTERNS = {
    flag: re.compile(rf"(?:{cue})(?:\s+(?:{_INTERVENING_WORD}))*\s+\Z") for flag, cue in _CUES.items()
}


def add_cue_flags(document: Document, schema: Schema) -> Document:
    """Return `document` with the cued flags that `schema` allows and that its events lack."""
    ids = IdAllocator(document.by_id)
    attributes = []
    for event in document.events:
        trigger_start = document.anchor(event.id).span.start
        for flag, pattern in _PATTERNS.items():
            is_missing = flag in schema.get_flags(event.type) and flag not in document.flags(event.id)
            if is_missing and pattern.search(
                document.text, max(0, trigger_start - _MAX_CUE_DISTANCE), trigger_start
            ):
                attributes.append(Attribute(ids.allocate("M"), flag, event.id))
    return replace(document, annotations=(*document.annotations, *attributes)) if attributes else document
