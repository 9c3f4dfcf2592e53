"""Entity types and annotation status are preserved by the record formats."""

import json
from dataclasses import replace

import pytest
from sample_documents import build_document, build_sample_document, format_event_trees, write_files

import eventnest
from eventnest.core.documents.document import Document, Span
from eventnest.core.formats import schema_conf, standoff
from eventnest.core.formats.corpus import Corpus

RECORD_FORMATS = ["jsonl", "bioc", "pubannotation"]
TEXT = "IL2 binds p53"
PUBTATOR = f"1|t|{TEXT}\n1|a|\n1\t0\t3\tIL2\tGene\t3558\n1\t10\t13\tp53\tOncogene\t7157\n"


def write_and_read(document, directory, format):
    eventnest.write([document], directory, format)
    (result,) = eventnest.read(directory)
    return result


def list_entities(document):
    return [
        (entity.type, entity.given, document.get_reference_value(entity.id)) for entity in document.entities
    ]


@pytest.mark.parametrize("format", RECORD_FORMATS)
@pytest.mark.parametrize("type", ["Gene_or_gene_product", "Gene", "protein", "Entity", "Binding"])
def test_entity_types_and_layers_read_back_unchanged(tmp_path, format, type):
    given_lines = f"T1\t{type} 0 3\tIL2\nN1\tReference T1 3558\n"
    predicted_lines = "T2\tDomain 10 13\tp53\nT3\tBinding 4 9\tbinds\nE1\tBinding:T3 Theme:T1 Site:T2\n"
    document = standoff.parse_document(
        "a", TEXT, [standoff.Layer("", given_lines, True), standoff.Layer("", predicted_lines)]
    )
    result = write_and_read(document, tmp_path, format)
    assert (list_entities(result), format_event_trees(result)) == (
        list_entities(document),
        format_event_trees(document),
    )


@pytest.mark.parametrize("format", RECORD_FORMATS)
def test_an_event_of_another_schema_without_arguments_reads_back(tmp_path, format):
    document = build_document(TEXT, "T1 Growth binds", "E1 Growth:T1")
    assert format_event_trees(write_and_read(document, tmp_path, format)) == ["Growth@4()"]


@pytest.mark.parametrize("format", [*RECORD_FORMATS, "duee"])
@pytest.mark.parametrize("annotated", [True, False])
def test_a_document_without_events_keeps_its_status(tmp_path, format, annotated):
    document = replace(build_document(TEXT, "T1 Protein IL2"), annotated=annotated)
    assert write_and_read(document, tmp_path, format).annotated is annotated


@pytest.mark.parametrize("format", RECORD_FORMATS)
@pytest.mark.parametrize("marked", [True, False])
def test_a_document_without_entities_keeps_its_status(tmp_path, format, marked):
    assert (
        write_and_read(
            Document("a", TEXT, has_complete_entities=marked), tmp_path, format
        ).has_complete_entities
        is marked
    )


@pytest.mark.parametrize("format", [*RECORD_FORMATS, "duee"])
def test_a_record_file_alone_identifies_predictions_and_drafts(tmp_path, format):
    documents = [
        build_sample_document("a").mark_predicted(),
        replace(build_sample_document("b"), finished=(Span(0, 50),)),
    ]
    eventnest.write(documents, tmp_path, format)
    (tmp_path / "eventnest-manifest.json").unlink(missing_ok=True)
    assert [(d.predicted, d.finished) for d in eventnest.read(tmp_path)] == [(True, ()), (False, ((0, 50),))]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("Protein", [("Protein", True, "NCBIGene:3558"), ("Oncogene", True, "7157")]),
        ("Protein\nGene", [("Gene", True, "NCBIGene:3558"), ("Oncogene", True, "7157")]),
        ("GGP", [("GGP", True, "NCBIGene:3558"), ("Oncogene", True, "7157")]),
        ("Company", [("Protein", True, "NCBIGene:3558"), ("Oncogene", True, "7157")]),
        (
            "Locus\n# aliases of Locus: gene, oncogene\n# identifiers of Locus: Entrez",
            [("Locus", True, "Entrez:3558"), ("Locus", True, "Entrez:7157")],
        ),
    ],
)
def test_only_types_that_the_schema_lacks_are_mapped(tmp_path, schema, expected):
    schema_content = schema_conf.format_schema(schema_conf.parse_schema(f"[entities]\n{schema}\n"))
    write_files(tmp_path, {"a.pubtator": PUBTATOR, "annotation.conf": schema_content})
    assert list_entities(*eventnest.read(tmp_path)) == expected


def test_pubannotation_uses_the_event_types_and_roles_of_the_schema():
    schema = schema_conf.parse_schema("[entities]\nFirm\n[events]\nMerger\tBuyer:Firm\nClosure\n")
    spans = [("T1", 0, 3, "Firm"), ("T2", 4, 9, "Merger"), ("T3", 10, 13, "Closure")]
    record = {
        "text": TEXT,
        "denotations": [
            {"id": id, "span": {"begin": start, "end": end}, "obj": type} for id, start, end, type in spans
        ],
        "relations": [{"subj": "T1", "pred": "buyerOf", "obj": "T2"}],
    }
    (document,) = Corpus([("a.json", json.dumps(record).encode())], schema).read_all()
    assert format_event_trees(document) == ["Closure@10()", "Merger@4(Buyer=IL2@0)"]


def test_default_aliases_add_no_line_to_a_stored_schema():
    assert "aliases" not in schema_conf.format_schema(schema_conf.load_built_in_schema())
