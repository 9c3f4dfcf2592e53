from sample_documents import build_sample_document

from eventnest.core.statements.links import Link, derive_links


def test_causes_link_to_nested_themes_and_themes_link_to_each_other():
    assert derive_links(build_sample_document()) == {
        "E1": [Link("IL-4", "", "STAT6", "", is_directed=True)],
        "E2": [],
        "E3": [Link("JAK1", "", "SOCS1", "", is_directed=False)],
    }
