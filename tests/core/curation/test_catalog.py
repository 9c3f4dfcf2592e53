from dataclasses import replace
from xml.etree import ElementTree

import pytest
from sample_documents import build_document, build_sample_document

from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.documents.document import Event
from eventnest.core.errors import FormatError
from eventnest.core.exporters.graphml import format_graphml
from eventnest.core.grounding.lexicon import parse_lexicon
from eventnest.core.store.search_index import SearchQuery

HGNC_TABLE = (
    "hgnc_id\tsymbol\tname\tlocus_group\talias_symbol\tprev_symbol\n"
    + 'HGNC:6014\tIL4\tinterleukin 4\tx\t"BSF1|BCGF-1"\t\n'
)
UNIPROT_TABLE = (
    "Entry\tEntry Name\tProtein names\tGene Names\n"
    + "P05112\tIL4_HUMAN\tInterleukin-4 (IL-4) (Binetrakin)\tIL4 BSF1\n"
)


def build_negated_document(cause="il4"):
    return build_document(
        f"𝛼 100%. {cause} did not induce Stat-6 & <b>.",
        *[f"T1 Protein {cause}", "T2 Protein Stat-6", "T3 Positive_regulation induce"],
        *["E1 Positive_regulation:T3 Theme:T2 Cause:T1", "M1 Negation E1"],
        name=f"negated {cause}",
    )


@pytest.fixture
def catalog(editor):
    import_documents(editor.project, [build_sample_document("duplicate"), build_negated_document()])
    import_documents(
        Project.create(editor.project.database, "Elsewhere"), [build_sample_document("elsewhere")]
    )
    return Catalog(editor.project)


def search_events(catalog, **search):
    return [
        (hit.document_name, hit.row.event_id) for hit in catalog.search_events(SearchQuery(**search), 100)[1]
    ]


def test_the_document_list_reflects_edits_and_escapes_wildcards(catalog, editor):
    editor.reject(id="E3")
    editor.finish(sentence=0)
    assert [(item.name, *item.summary[:4]) for item in catalog.list_documents()] == [
        ("doc", 2, 1, 2, 0),
        ("duplicate", 2, 0, 3, 3),
        ("negated il4", 2, 0, 1, 1),
    ]
    assert [item.name for item in catalog.list_documents("%")] == ["negated il4"]
    assert [item.name for item in catalog.list_documents("DUPLICATE jak1")] == ["duplicate"]


def test_events_are_found_by_protein_type_and_status(catalog, editor):
    editor.reject(id="E1")
    assert search_events(catalog, entity="IL-4") == [("duplicate", "E1"), ("negated il4", "E1")]
    assert search_events(catalog, entity="stat6", types=["Phosphorylation"]) == [
        ("doc", "E2"),
        ("duplicate", "E2"),
    ]
    assert search_events(catalog, statuses=["rejected"]) == [("doc", "E1")]
    assert search_events(catalog, entity="IL") == search_events(catalog, entity="%") == []
    assert catalog.search_events(SearchQuery("il4"), 9)[1][1].evidence == "il4 did not induce Stat-6 & <b>."


def test_the_queue_is_sorted_by_ascending_score(project):
    scores = {"E1": 0.4, "E2": 0.9, "E3": 0.3}
    annotations = [
        replace(annotation, score=scores[annotation.id]) if isinstance(annotation, Event) else annotation
        for annotation in build_sample_document().annotations
    ]
    import_documents(
        project, [build_negated_document(), replace(build_sample_document(), annotations=tuple(annotations))]
    )
    assert [hit.row.score for hit in Catalog(project).get_queue(9)[1]] == [0.3, 0.4, 0.9, None]


def test_bulk_rejection_is_one_action_and_skips_decided_events(catalog, editor, open_editor):
    decided = open_editor(build_sample_document("decided"))
    events = [(hit.document_id, hit.row.event_id) for hit in catalog.find_similar_events(editor.id, "E2")]
    assert len(events) == 3
    decided.accept(id="E2")
    assert BulkEditor(editor.project).reject_all(events).label == "Rejected 2 like events across the project"
    assert search_events(catalog, statuses=["rejected"]) == [
        (name, event_id) for name in ("doc", "duplicate") for event_id in ("E1", "E2")
    ]
    editor.undo()
    assert search_events(catalog, statuses=["rejected"]) == []


def test_mentions_merge_by_name_and_then_by_id(catalog, editor, open_editor):
    other = open_editor(build_negated_document("BSF1"))
    network = catalog.get_network(SearchQuery())
    assert sorted(network.labels) == ["bsf1", "il4", "jak1", "socs1", "stat6"]
    assert network.labels["il4"] == "IL-4"
    assert (
        BulkEditor(editor.project)
        .set_reference_everywhere(editor.id, "T1", "HGNC:6014")
        .label.startswith("Set the ID of 3 mentions")
    )
    other.set_reference(id="T1", reference="HGNC:6014")
    network = catalog.get_network(SearchQuery())
    assert {edge: len(evidence) for edge, evidence in network.edges.items()} == {
        ("HGNC:6014", "stat6", "Positive_regulation", True, False): 2,
        ("HGNC:6014", "stat6", "Positive_regulation", True, True): 2,
        ("jak1", "socs1", "Binding", False, False): 2,
    }
    assert len(search_events(catalog, entity="bsf1")) == len(search_events(catalog, entity="hgnc:6014")) == 4


def test_graphml_has_the_documents_of_each_edge(catalog):
    root = ElementTree.fromstring(
        format_graphml(catalog.get_network(SearchQuery(types=["Positive_regulation"])))
    )
    edges = [{data.get("key"): data.text for data in edge} for edge in root.iterfind(".//{*}edge")]
    assert [(edge["denied"], edge["documents"]) for edge in edges] == [
        ("false", "doc|duplicate"),
        ("true", "negated il4"),
    ]


@pytest.mark.parametrize(
    ("content", "names", "reference"),
    [
        (HGNC_TABLE, ["IL-4", "Interleukin-4", "bcgf1"], "HGNC:6014"),
        (
            "\ufeffA title\r\n\r\nHGNC ID\tApproved symbol\tAlias symbols\r\nHGNC:6014\tIL4\tA, BSF1\r\n",
            ["BSF-1"],
            "HGNC:6014",
        ),
        (HGNC_TABLE.replace("_", " ").replace("in 4", "in\xa04"), ["bsf1", "interleukin 4"], "HGNC:6014"),
        (UNIPROT_TABLE * 2, ["il4", "BSF1", "binetrakin", "interleukin 4"], "UniProt:P05112"),
    ],
)
def test_a_lexicon_suggests_references(project, content, names, reference):
    ProjectLexicon(project).load_entries(parse_lexicon(content, "names.tsv"))
    for name in names:
        assert [entry.reference for entry in ProjectLexicon(project).suggest_references(name)] == [reference]
    assert ProjectLexicon(project).suggest_references("STAT6") == []


def test_a_table_with_unknown_columns_is_refused_as_a_lexicon():
    with pytest.raises(FormatError, match="tab-separated columns from HGNC"):
        parse_lexicon("gene,id\nIL4,1\n", "names.csv")
