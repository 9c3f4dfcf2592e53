"""Full-text articles in JATS, the XML format of PubMed Central."""

from collections.abc import Iterator

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.interfaces import Reader
from eventnest.core.formats.records.builder import format_pubmed_name, join_paragraphs
from eventnest.core.formats.records.xml_stream import Element, get_tag_name, get_text, scan_xml

_PARAGRAPH_TAGS = {"p", "title", "article-title"}
# These may be nested in a paragraph, but are not part of its sentences.
_BLOCK_TAGS = {
    "fig",
    "fig-group",
    "table-wrap",
    "list",
    "boxed-text",
    "disp-quote",
    "supplementary-material",
    "fn",
}
_NON_PROSE_TAGS = {"table", "tex-math", "disp-formula", "ref-list"}
_METADATA_PATH = "{*}front/{*}article-meta/"
_CONTENT_PATHS = (
    _METADATA_PATH + "{*}title-group/{*}article-title",
    _METADATA_PATH + "{*}abstract",
    "{*}body",
    "{*}floats-group",
)


def _is_article(element: Element) -> bool:
    return element.find("{*}front") is not None


def _iterate_paragraphs(element: Element) -> Iterator[str]:
    if get_tag_name(element) in _PARAGRAPH_TAGS:
        yield get_text(element, _BLOCK_TAGS | _NON_PROSE_TAGS | _PARAGRAPH_TAGS)
    for child in element:
        if get_tag_name(child) not in _NON_PROSE_TAGS:
            yield from _iterate_paragraphs(child)


def _parse_article(article: Element, default_name: str, schema: Schema | None) -> Document:
    """Read the title, abstracts, body and captions. Tables, formulas and references are omitted."""
    id_elements = article.iterfind(_METADATA_PATH + "{*}article-id")
    ids = {element.get("pub-id-type"): get_text(element).strip() for element in id_elements}
    pmc_id = (ids.get("pmc") or ids.get("pmcid") or "").removeprefix("PMC")
    names = [pmc_id and f"PMC-{pmc_id}", ids.get("pmid") and format_pubmed_name(ids["pmid"])]
    elements = (element for path in _CONTENT_PATHS for element in article.iterfind(path))
    paragraphs = (text for element in elements for text in _iterate_paragraphs(element))
    return join_paragraphs("_".join(filter(None, names)) or default_name, paragraphs)


READER = Reader(scanner=scan_xml, markers=("article",), detector=_is_article, parser=_parse_article)
