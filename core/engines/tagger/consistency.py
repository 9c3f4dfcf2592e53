"""Label consistency: within a document, either all occurrences of a name are entities or none is."""

import re
from collections import defaultdict
from collections.abc import Sequence

from eventnest.core.documents.document import Span

# A name is kept if at least this fraction of its occurrences is tagged.
_MIN_TAGGED_FRACTION = 0.4
_WORD_PATTERN = re.compile(r"[^\W_]+")


def enforce_label_consistency(text: str, tagged: Sequence[tuple[Span, str]]) -> list[tuple[Span, str]]:
    """Return sorted (span, type) pairs. Longer names are decided first, so they win any overlap."""
    tagged_by_name = defaultdict(list)
    is_covered = bytearray(len(text))
    for span, type in tagged:
        tagged_by_name[text[span.start : span.end]].append((span, type))
        is_covered[span.start : span.end] = b"\1" * (span.end - span.start)
    offsets_by_word = defaultdict(list)
    for word in _WORD_PATTERN.finditer(text):
        offsets_by_word[word[0]].append(word.start())
    result = []
    for name in sorted(tagged_by_name, key=len, reverse=True):
        tagged_occurrences = tagged_by_name[name]
        first_word = _WORD_PATTERN.match(name) if len(name) > 1 and not name.isdigit() else None
        offsets = offsets_by_word[first_word[0]] if first_word else ()
        occurrences = tagged_occurrences + [
            (Span(start, end), tagged_occurrences[0][1])
            for start, end in ((offset, offset + len(name)) for offset in offsets)
            if text.startswith(name, start)
            and not text[end : end + 1].isalnum()
            and 1 not in is_covered[start:end]
        ]
        is_kept = len(tagged_occurrences) >= _MIN_TAGGED_FRACTION * len(occurrences)
        for span, _ in occurrences:
            is_covered[span.start : span.end] = bytes([is_kept]) * (span.end - span.start)
        if is_kept:
            result += occurrences
    return sorted(result)
