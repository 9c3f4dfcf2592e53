"""Text without a file name, as an input of `Corpus`."""

from hashlib import blake2b

from eventnest.core.errors import ValidationError
from eventnest.core.formats.file_names import build_file_stem

_NAME_WORD_COUNT = 6
_MAX_NAME_LENGTH = 48


def build_text_input(text: str) -> tuple[str, bytes]:
    """Return a file name and content. The name has the first words of `text` and a hash of all of it."""
    if not text.strip():
        raise ValidationError("there is no text; paste some first")
    content = text.strip().encode(errors="replace")
    title = " ".join(text.split()[:_NAME_WORD_COUNT])[:_MAX_NAME_LENGTH]
    return f"{build_file_stem(title)} {blake2b(content, digest_size=2).hexdigest()}.txt", content
