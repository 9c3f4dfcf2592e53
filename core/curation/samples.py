"""The sample documents, which a new database starts with."""

import re
from functools import cache
from importlib.resources import files

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import DEFAULT_PROJECT, Project
from eventnest.core.documents.document import Document, Span
from eventnest.core.formats.corpus import Corpus
from eventnest.core.store.database import Database

_SENTENCE_PATTERN = re.compile(r"\S.*?(?:\.(?= \D)|$)", re.MULTILINE)


def load_sample_documents() -> list[Document]:
    return Corpus([str(files("eventnest.sample_data"))]).read_all()


def split_sample_sentences(sample: Document) -> list[Span]:
    """Split by a pattern that suffices for the samples. Importing spaCy would delay the first page."""
    return [Span(*sentence.span()) for sentence in _SENTENCE_PATTERN.finditer(sample.text)]


def create_sample_project(database: Database) -> None:
    """Create a project with the sample documents, unless `database` already has a project."""
    if not Project.list_projects(database):
        documents = load_sample_documents()
        import_documents(Project.create(database, DEFAULT_PROJECT), documents, split=split_sample_sentences)


@cache
def load_demo_sentences() -> dict[str, list[str]]:
    """Return the entity names of each sample sentence that has at least two entity mentions."""
    names_by_sentence = {}
    for document in load_sample_documents():
        for sentence in split_sample_sentences(document):
            names = [entity.text for entity in document.given_entities if sentence.contains_span(entity.span)]
            if len(names) > 1:
                names_by_sentence[document.text[sentence.start : sentence.end]] = list(dict.fromkeys(names))
    return names_by_sentence
