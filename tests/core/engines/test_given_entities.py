"""Every given entity is in a model input, and none is tagged again."""

from dataclasses import replace

import pytest
from sample_documents import build_document_with_proteins, format_event_trees

from eventnest.core.formats import schema_conf

TEXT = "IL-4 induces phosphorylation of STAT6."
NAMES = [f"P{index}x" for index in range(70)]


def retype_entities(document, entity_type):
    return replace(
        document, annotations=tuple(replace(entity, type=entity_type) for entity in document.annotations)
    )


@pytest.mark.parametrize("entity_type", ["Gene_or_gene_product", "gene"])
def test_an_alias_type_is_an_argument_and_keeps_its_name(engine, entity_type):
    proteins = build_document_with_proteins(TEXT, "IL-4", "STAT6")
    document = retype_entities(proteins, entity_type)
    result = engine(document)
    assert result.given_entities == document.given_entities
    assert format_event_trees(result) == format_event_trees(engine(proteins))
    assert all(schema_conf.load_built_in_schema().allows_event(result, event) for event in result.events)


def test_an_alias_on_the_span_of_a_protein_adds_no_event(engine):
    proteins = build_document_with_proteins(TEXT, "IL-4", "STAT6")
    duplicates = tuple(replace(entity, id=f"{entity.id}0", type="Gene") for entity in proteins.annotations)
    document = replace(proteins, annotations=duplicates + proteins.annotations)
    assert format_event_trees(engine(document)) == format_event_trees(engine(proteins))


def test_a_given_span_of_another_type_is_not_tagged(engine, caplog):
    result = engine(retype_entities(build_document_with_proteins(TEXT, "IL-4"), "Chemical"))
    assert [(entity.type, entity.text) for entity in result.given_entities] == [
        ("Chemical", "IL-4"),
        ("Protein", "STAT6"),
    ]
    assert "Chemical" in caplog.text


@pytest.mark.parametrize(
    ("template", "separator"),
    [
        ("We measured the expression of {}.", ", "),
        ("{} were phosphorylated.", " and "),
        ("We measured the expression of {} in T cells.", " (n = 3), human "),
    ],
)
def test_every_protein_of_a_long_list_gets_the_event(engine, caplog, template, separator):
    result = engine(build_document_with_proteins(template.format(separator.join(NAMES)), *NAMES))
    arguments = {
        result.anchor(argument.target).text for event in result.events for argument in event.arguments
    }
    assert arguments >= set(NAMES)
    assert not caplog.text


def test_a_sentence_that_is_split_without_recovery_is_reported_once(engine, caplog):
    engine(
        build_document_with_proteins("the cells were washed and " * 50 + TEXT, "IL-4", "STAT6", name="long")
    )
    (message,) = caplog.messages
    assert message.startswith("long: the sentence at offsets 0-1338 ")
