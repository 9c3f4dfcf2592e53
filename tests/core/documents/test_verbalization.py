from sample_documents import build_document, build_sample_document

from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.formats.schema_conf import load_built_in_schema


def test_descriptions_use_schema_templates_and_bracket_nested_events():
    assert verbalize_events(build_sample_document(), load_built_in_schema()) == {
        "E1": "IL-4 increases [phosphorylation of STAT6]",
        "E2": "phosphorylation of STAT6",
        "E3": "binding of JAK1 and SOCS1",
    }


def test_descriptions_include_negation_and_speculation():
    document = build_document(
        "A x y B z",
        *["T1 Protein A", "T2 Protein B", "T3 Negative_regulation x", "T4 Odd_type y", "T5 Entity z"],
        *["E1 Negative_regulation:T3 Theme:E2 Cause:T1", "E2 Odd_type:T4 Theme:T2 Site:T5"],
        *["M1 Negation E1", "M2 Speculation E2"],
    )
    assert (
        verbalize_events(document, load_built_in_schema())["E1"]
        == "A does not decrease [possible odd type of B (Site: z)]"
    )


def test_description_of_deeply_nested_event_is_truncated():
    nested_lines = [f"E{index} Regulation:T2 Theme:E{index - 1} Cause:E{index - 1}" for index in range(2, 32)]
    document = build_document(
        "A x", "T1 Protein A", "T2 Regulation x", "E1 Regulation:T2 Theme:T1", *nested_lines
    )
    assert len(verbalize_events(document, load_built_in_schema())["E31"]) == 400
