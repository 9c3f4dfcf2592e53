"""The cue rules for negation and speculation."""

import pytest
from sample_documents import build_document

from eventnest.core.engines.cues import add_cue_flags
from eventnest.core.formats.schema_conf import load_built_in_schema


@pytest.mark.parametrize(
    ("cue", "expected_flags"),
    [
        ("did not", ["Negation"]),
        ("doesn’t", ["Negation"]),
        ("is unable to directly", ["Negation"]),
        ("does not appear to", ["Negation"]),
        ("may not", ["Negation", "Speculation"]),
        ("might", ["Speculation"]),
        ("does not only", []),
        ("and NO", []),
        ("can, whether or not", []),
        ("and the knot", []),
    ],
)
def test_cues_set_each_flag_once(cue, expected_flags):
    schema = load_built_in_schema()
    document = build_document(
        f"Tax {cue} bind.", "T1 Protein Tax", "T2 Binding bind", "E1 Binding:T2 Theme:T1"
    )
    flagged = add_cue_flags(add_cue_flags(document, schema), schema)
    assert list(flagged.flags("E1")) == expected_flags
