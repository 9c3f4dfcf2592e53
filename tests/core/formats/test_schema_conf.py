import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_documents import build_document

import eventnest
from eventnest.core.documents.schema import Role, Schema
from eventnest.core.errors import FormatError
from eventnest.core.formats.schema_conf import (
    BUILT_IN_SCHEMAS,
    format_schema,
    load_built_in_schema,
    parse_schema,
)

SCHEMA_CONTENT = """\ufeff# a comment\r
[entities]\r
!Molecule
\tGene
\tDrug
-----
Place
[relations]
<THING>=Gene|Drug
Equiv\tArg1:<THING>, Arg2:<THING>, <REL-TYPE>:symmetric-transitive
<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>
[events]
!Change
\tMix\tPart{2-4}:<THING>, At?:Place
\tPair  Part{2}:<ENTITY>
Cause\tTheme+:<EVENT>, Agent*:<ANY>
Death
[attributes]
Negation\tArg:<EVENT>
Confidence\tArg:Mix, Value:L1|L2
"""


def test_macros_hierarchy_counts_and_abstract_types_are_parsed():
    schema = parse_schema(SCHEMA_CONTENT)
    assert schema.entities == ("Gene", "Drug", "Place")
    assert list(schema.events) == ["Mix", "Pair", "Cause", "Death"]
    assert list(schema.events["Mix"].values()) == [
        Role("Part", {"Gene", "Drug"}, 2, 4),
        Role("At", {"Place"}, 0, 1),
    ]
    assert schema.events["Pair"]["Part"] == Role("Part", set(schema.entities), 2, 2)
    assert schema.events["Cause"]["Theme"] == Role("Theme", set(schema.events), 1, None)
    assert schema.events["Cause"]["Agent"].targets == {*schema.entities, *schema.events}
    assert list(schema.relations) == ["Equiv"]
    assert schema.get_flags("Mix") == ("Negation",)
    assert schema.attributes["Confidence"].values == ("L1", "L2")
    assert parse_schema(format_schema(schema)) == schema


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[events]\nMix\tPart:Gnee\n", "line 2: Gnee is not defined"),
        ("[events]\nMix\tPart\n", "line 2: expected Role:Type"),
        ("[events]\nMix\tPart{3-2}:Mix\n", "line 2: no argument count satisfies"),
        ("Gene\n", "line 1: a type is defined before the first section"),
        ("[things]\n", "line 1: unknown section"),
        ("[entities]\nGene,Drug\n", "line 2: 'Gene,Drug' cannot be the name of a type"),
        ("[events]\nMix\tPart:<ENTITY>\n", "line 2: no type can fill the role Part"),
        ("", "defines no types"),
    ],
)
def test_an_error_names_its_line(content, expected):
    with pytest.raises(FormatError, match=expected):
        parse_schema(content)


def test_a_role_or_attribute_without_target_types_is_dropped():
    schema = parse_schema(
        "[entities]\n!Thing\n\tGene\n[relations]\nNear\tA:Thing|Gene, B?:<EVENT>\n"
        "[attributes]\nNegation\tArg:<EVENT>"
    )
    assert (schema.relations, schema.attributes) == ({"Near": {"A": Role("A", {"Gene"})}}, {})


@given(st.integers(0, len(SCHEMA_CONTENT)), st.integers(0, 8), st.text("<>|:,{}-+!=\t\n[]Mix2", max_size=4))
def test_a_corrupted_schema_is_rejected_or_round_trips(offset, deleted_count, inserted_text):
    try:
        schema = parse_schema(
            SCHEMA_CONTENT[:offset] + inserted_text + SCHEMA_CONTENT[offset + deleted_count :]
        )
    except FormatError as error:
        assert str(error).startswith("annotation.conf")
    else:
        assert parse_schema(format_schema(schema)) == schema


def test_the_default_is_the_union_of_ge11_and_ge13():
    assert "Cause" not in load_built_in_schema("ge11").events["Phosphorylation"]
    assert load_built_in_schema().events["Phosphorylation"]["Cause"].min_count == 0
    assert load_built_in_schema().events.keys() - load_built_in_schema("ge11").events.keys() == {
        "Protein_modification",
        "Ubiquitination",
        "Acetylation",
        "Deacetylation",
    }
    assert load_built_in_schema().given_entity_types == ("Protein",)
    for name in BUILT_IN_SCHEMAS:
        for newline in ("\n", "\r\n", "\r"):
            assert parse_schema(
                format_schema(load_built_in_schema(name)).replace("\n", newline)
            ) == load_built_in_schema(name)


def test_an_inferred_schema_has_the_observed_counts():
    lines = ["T1 Protein A", "T2 Protein B", "T3 Mix mix", "T4 Place here", "E1 Mix:T3 At:T4 Part:T1"]
    schema = Schema.infer(
        [
            build_document("A B mix here", *lines),
            build_document("A B mix", *lines[:3], "E1 Mix:T3 Part:T1 Part2:T2"),
        ]
    )
    assert list(schema.events["Mix"].values()) == [
        Role("Part", {"Protein"}, 1, 2),
        Role("At", {"Place"}, 0, 1),
    ]
    assert (schema.given_entity_types, schema.predicted_entity_types) == (("Protein",), {"Place"})


@pytest.mark.parametrize(("name", "schema"), [("ge11", "ge11"), ("ge13", "ge13"), ("pc13", None)])
def test_a_public_corpus_conforms_to_its_schema(extract_public_archive, name, schema):
    documents = eventnest.read(extract_public_archive(f"corpora/{name}") / name / "train")
    schema = load_built_in_schema(schema) if schema else parse_schema(format_schema(Schema.infer(documents)))
    assert [(d.name, e.id) for d in documents for e in d.events if not schema.allows_event(d, e)] == []
