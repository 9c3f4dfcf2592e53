import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_documents import build_document, round_trip_standoff

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.errors import EventnestError, FormatError
from eventnest.core.formats.standoff import Layer, format_line, format_standoff_files, parse_document
from eventnest.core.limits import MAX_NESTING

TEXT = "IL2 binds p53"
A1 = "T1\tProtein 0 3\tIL2\nT2\tProtein 10 13\tp53\n"
A2 = "T3\tBinding 4 9\tbinds\nE1\tBinding:T3 Theme:T1 Theme2:T2\n"


def parse_files(a1=A1, a2=A2, text=TEXT):
    return parse_document("d", text, [Layer("d.a1", a1, True), Layer("d.a2", a2)])


def get_error_message(**files):
    with pytest.raises(FormatError) as error:
        parse_files(**files)
    return str(error.value)


def test_offsets_count_a_carriage_return():
    document = parse_files("T1\tProtein 5 8\tp53\n", "", "IL2\r\np53")
    assert format_standoff_files(document) == {
        ".txt": "IL2\r\np53",
        ".a1": "T1\tProtein 5 8\tp53\n",
        ".a2": "",
    }


@pytest.mark.parametrize(
    ("text", "actual_text", "cause"), [("IL2\r\np53", "'\\np5'", "Windows"), ("κB p53 x", "'53 '", "bytes")]
)
def test_shifted_offsets_are_rejected_with_the_expected_and_actual_text(text, actual_text, cause):
    message = get_error_message(a1="\nT1\tProtein 4 7\tp53\n", a2="", text=text)
    assert message.startswith("d.a1, line 2: T1 expects 'p53'")
    assert actual_text in message
    assert cause in message


def test_out_of_range_offsets_are_rejected_with_the_expected_and_actual_text():
    message = get_error_message(a1="T1\tProtein 4 7\tp53\n", a2="", text="κB p53")
    assert message.startswith("d.a1, line 1: T1 expects 'p53'")
    assert "'53'" in message


@pytest.mark.parametrize(
    "transform",
    [
        lambda content: "\ufeff" + content,
        lambda content: content.replace("\n", "\r\n"),
        lambda content: content.replace("\n", "\r"),
        lambda content: "\n" + content.replace("\n", "\n \n"),
        lambda content: content.replace("\n", " \n"),
        lambda content: content.replace("\n", "\t\n"),
        lambda content: content.rstrip(),
    ],
)
def test_byte_order_marks_line_endings_and_whitespace_are_ignored(transform):
    assert parse_files(transform(A1), transform(A2)) == parse_files()


def test_fragments_form_one_entity():
    line = "T1\tProtein 0 5;15 20\talpha actin\n"
    document = parse_files(line, "", "alpha and beta actin")
    assert [entity.fragments for entity in document.entities] == [((0, 5), (15, 20))]
    assert format_standoff_files(document)[".a1"] == line


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\u2028", " \n  "])
def test_a_span_across_a_line_break_is_split_into_fragments(separator):
    text = f"alpha{separator}actin"
    mention = Mention.from_span(text, Span(0, len(text)), "T1", "Protein", given=True)
    assert format_line(mention) == f"T1\tProtein 0 5;{len(text) - 5} {len(text)}\talpha actin"


@pytest.mark.parametrize(
    ("a2", "expected"),
    [
        ("E1\tBinding:T9\n", "d.a2, line 1: E1 refers to T9"),
        (A2 + "*\tEquiv T1 T7\n", "d.a2, line 3: * refers to T7"),
        (A2 + "#1\tAnnotatorNotes E4\twhy\n", "d.a2, line 3: #1 refers to E4"),
        (A2 + "E2\tBinding:E1\n", "d.a2, line 3: the trigger of E2 is E1"),
        (A2 + "M1\tNegation E1\nE2\tBinding:T3 Theme:M1\n", "d.a2, line 4: E2 refers to M1"),
        (A2 + "E2\tBinding:T3 Theme:E2\n", "d.a2, line 3: events form a cycle: E2 → E2"),
        (
            A2 + "E2\tBinding:T3 Theme:E3\nE3\tBinding:T3 Theme:E2\n",
            "d.a2, line 3: events form a cycle: E2 → E3",
        ),
        (A2 + "E1\tBinding:T3\n", "d.a2, line 3: E1 is already defined in d.a2, line 2"),
        ("T1\tBinding 4 9\tbinds\n", "d.a2, line 1: T1 is already defined in d.a1, line 1"),
        ("T3\tProtein 3 0\tx\n", "d.a2, line 1: T3 ends at 0"),
        ("T3\tProtein 10 99\tp53\n", "the text has 13 characters"),
        ("T3\tProtein\tp53\n", "d.a2, line 1: T3 needs a type, a start and an end"),
        ("T3 Binding 4 9 binds\n", "d.a2, line 1: expected an ID such as T1 and then a tab"),
        (A2 + "E2\tBinding:T3 T1\n", "d.a2, line 3: expected a name and an ID"),
    ],
)
def test_an_invalid_line_is_reported_with_its_file_line_and_id(a2, expected):
    assert expected in get_error_message(a2=a2)


def test_nesting_depth_is_limited():
    def build_event_chain(depth):
        return A2 + "".join(f"E{index}\tBinding:T3 Theme:E{index - 1}\n" for index in range(2, depth + 1))

    assert len(parse_files(a2=build_event_chain(MAX_NESTING)).events) == MAX_NESTING
    assert f"more than {MAX_NESTING} deep" in get_error_message(a2=build_event_chain(5000))


def test_every_line_type_round_trips():
    a1 = A1 + "N1\tReference T1 UniProt:P60568\tInterleukin-2\n"
    a2 = (
        "T3\tMystery 4 10\tbinds \n*\tEquiv T1 T2\nE2\tMystery:T3 Theme:E1\n"
        "E1\tMystery:T3 Theme:T1 Theme:T2\n"
        "E3\tMystery:T3\nE4\tMystery:T3\nM1\tNegation E1\nA1\tConfidence E1 L1\n"
        "R1\tCoreference Subject:T2 Object:T1\n#1\tAnnotatorNotes T1\tfree\ttext\u2028here\n"
        "X7\tsomething new\n# a remark\n#2\tAnnotatorNotes sent\tabout a sentence\n"
    )
    assert format_standoff_files(parse_files(a1, a2)) == {".txt": TEXT, ".a1": a1, ".a2": a2}


def test_equiv_is_written_before_events():
    lines = format_standoff_files(parse_files(a2=A2 + "*\tEquiv T1 T2\n"))[".a2"].splitlines()
    assert [line.split("\t")[0] for line in lines] == ["T3", "*", "E1"]


def test_an_empty_a2_differs_from_a_missing_a2():
    assert format_standoff_files(parse_files(a2=""))[".a2"] == ""
    assert ".a2" not in format_standoff_files(build_document(TEXT, "T1 Protein IL2"))


@given(st.text(min_size=1, max_size=30), st.data())
def test_any_span_round_trips(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    span = Span(start, data.draw(st.integers(start + 1, len(text))))
    if text[span.start : span.end].strip():
        document = Document("d", text, (Mention.from_span(text, span, "T1", "Protein", given=True),))
        assert len(format_standoff_files(document)[".a1"].splitlines()) == 1
        assert round_trip_standoff(document) == document


_TOKENS = [
    "T1",
    "T3",
    "E1",
    "E2",
    "M1",
    "#1",
    "*",
    "\t",
    " ",
    ":",
    ";",
    "0",
    "3",
    "Theme",
    "Theme2",
    "IL2",
    "\n",
    "٣",
]


@given(st.lists(st.sampled_from(_TOKENS), max_size=6), st.integers(0, len(A2)), st.integers(0, 4))
def test_a_corrupted_file_is_rejected_or_round_trips(tokens, offset, deleted_count):
    try:
        document = parse_files(a2=A2[:offset] + "".join(tokens) + A2[offset + deleted_count :])
    except EventnestError as error:
        assert str(error).startswith("d.a2, line ")
    else:
        assert set(round_trip_standoff(document).annotations) == set(document.annotations)
