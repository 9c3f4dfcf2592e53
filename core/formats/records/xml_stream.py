"""The scanner of XML formats. It fetches no DTD, and expands no entity that the file defines."""

import html
from collections.abc import Collection, Iterator, Mapping
from typing import IO, Any

from lxml import etree

from eventnest.core.errors import ValidationError
from eventnest.core.formats.interfaces import Reader
from eventnest.core.limits import MAX_RECORD_BYTES, MB

Element = etree._Element

_CHUNK_BYTES = 2**16


def get_tag_name(element: Element) -> str:
    """Return the tag of `element` without its namespace, or "" for a comment, instruction or entity."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def scan_xml(stream: IO[bytes], path: str, readers: Mapping[str, Reader[Any, Any]]) -> Iterator[Element]:
    """Yield each complete element whose tag is a reader's marker. It is freed when the next is requested."""
    tags = [f"{{*}}{tag}" for reader in readers.values() for tag in reader.markers]
    parser = etree.XMLPullParser(["end"], tag=tags, resolve_entities=False, no_network=True)
    pending_bytes = 0
    try:
        # A text editor may leave a blank line before the XML declaration.
        chunk = stream.read(_CHUNK_BYTES).lstrip(b"\r\n\t ")
        while chunk:
            pending_bytes += len(chunk)
            if pending_bytes > MAX_RECORD_BYTES:
                raise ValidationError(f"a record is over the limit of {MAX_RECORD_BYTES // MB} MB")
            try:
                parser.feed(chunk)
            finally:  # the records before a syntax error are valid
                for _, element in parser.read_events():
                    assert isinstance(element, Element)
                    yield element
                    pending_bytes = 0
                    element.clear()
                    while (parent := element.getparent()) is not None and element.getprevious() is not None:
                        del parent[0]
            chunk = stream.read(_CHUNK_BYTES)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise ValidationError(f"the file is not well-formed XML ({error.msg})") from None


def get_text(element: Element | None, excluded_tags: Collection[str] = ()) -> str:
    """Return the text of `element` and its descendants, with a space for each of `excluded_tags`.

    A named HTML character, such as `&alpha;`, is decoded.
    """
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        tag = get_tag_name(child)
        if isinstance(child, etree._Entity):
            parts.append(html.unescape(child.text))
        elif tag in excluded_tags or tag == "break":
            parts.append(" ")
        elif tag:
            parts.append(get_text(child, excluded_tags))
        parts.append(child.tail or "")
    return "".join(parts)
