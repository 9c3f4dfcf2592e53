"""Titles and abstracts in PubMed XML."""

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.interfaces import Reader
from eventnest.core.formats.records.builder import build_pubmed_document
from eventnest.core.formats.records.xml_stream import Element, get_tag_name, get_text, scan_xml

_RECORD_TAGS = ("PubmedArticle", "PubmedBookArticle")
# In order of preference.
_TITLE_PATHS = ("*/Article/ArticleTitle", "*/ArticleTitle", "*/Article/VernacularTitle", "*/Book/BookTitle")
_ABSTRACT_PATHS = ("*/Article/Abstract/AbstractText", "*/Abstract/AbstractText")


def _is_record(element: Element) -> bool:
    return get_tag_name(element) in _RECORD_TAGS


def _parse_record(record: Element, default_name: str, schema: Schema | None) -> Document:
    paragraphs = [next(filter(None, (get_text(record.find(path)) for path in _TITLE_PATHS)), "")]
    for path in _ABSTRACT_PATHS:
        for section in record.iterfind(path):
            label = section.get("Label", "")
            paragraphs += ["" if label == "UNLABELLED" else label, get_text(section)]
    return build_pubmed_document(get_text(record.find("*/PMID")), paragraphs)


READER = Reader(scanner=scan_xml, markers=_RECORD_TAGS, detector=_is_record, parser=_parse_record)
