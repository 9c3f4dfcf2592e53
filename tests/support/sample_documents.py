"""Document builders for tests, and the location of the public corpora."""

import os
import re
from pathlib import Path

from eventnest.core.documents.document import Event
from eventnest.core.formats import standoff

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("EVENTNEST_DATA", ROOT.parent / "shared"))


def build_document(text, *lines, name="doc"):
    """Parse standoff `lines` that have a space for the tab and covered text for offsets: `T1 Protein p53`.

    `p53#2` selects the second occurrence. Proteins are given. Any other line makes the document annotated.
    """
    lines_by_layer = {True: [], False: []}
    for line in lines:
        id, body = line.split(" ", 1)
        if id[0] == "T":
            type, selector = body.split(" ", 1)
            substring, _, occurrence = selector.partition("#")
            start, end = _find_occurrence(text, substring, int(occurrence or 1))
            body = f"{type} {start} {end}\t{substring}"
        lines_by_layer[body.startswith("Protein ")].append(f"{id}\t{body}\n")
    layers = [
        standoff.Layer(name, "".join(layer_lines), is_given)
        for is_given, layer_lines in lines_by_layer.items()
        if layer_lines
    ]
    return standoff.parse_document(name, text, layers)


def build_document_with_proteins(text, *names, name="doc"):
    """Return an unannotated document in which each occurrence of `names` is a given protein."""
    matches = re.finditer("|".join(map(re.escape, names)), text)
    content = "".join(
        f"T{index}\tProtein {match.start()} {match.end()}\t{match[0]}\n"
        for index, match in enumerate(matches, 1)
    )
    return standoff.parse_document(name, text, [standoff.Layer(name, content, True)])


def format_event_trees(document):
    """Return a sorted, ID-free string for each event, such as `Binding@4(Theme=IL2@0 Theme2=p53@10)`."""

    def format_tree(id):
        annotation, anchor = document[id], document.anchor(id)
        if not isinstance(annotation, Event):
            return f"{anchor.text}@{anchor.span.start}"
        arguments = " ".join(f"{role}={format_tree(target)}" for role, target in annotation.arguments)
        flags = "".join(f"!{flag}" for flag in document.flags(id))
        return f"{annotation.type}@{anchor.span.start}({arguments}){flags}"

    return sorted(format_tree(event.id) for event in document.events)


def round_trip_standoff(document):
    """Return `document` after formatting it as standoff and parsing that, which validates it."""
    files = standoff.format_standoff_files(document)
    layers = [
        standoff.Layer(suffix, files[suffix], suffix == ".a1") for suffix in (".a1", ".a2") if suffix in files
    ]
    return standoff.parse_document(document.name, files[".txt"], layers)


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def build_sample_document(name="doc"):
    """Return two sentences, with a nested event in the first."""
    return build_document(
        "IL-4 induces phosphorylation of STAT6 in B cells. JAK1 binds SOCS1 and CBP at the tail.",
        "T1 Protein IL-4",
        "T2 Protein STAT6",
        "T3 Protein JAK1",
        "T4 Protein SOCS1",
        "T5 Protein CBP",
        "T6 Positive_regulation induces",
        "T7 Phosphorylation phosphorylation",
        "T8 Binding binds",
        "E1 Positive_regulation:T6 Theme:E2 Cause:T1",
        "E2 Phosphorylation:T7 Theme:T2",
        "E3 Binding:T8 Theme:T3 Theme2:T4",
        name=name,
    )


def find_span(document, substring, occurrence=1):
    """Return the (start, end) of `substring` in the text. `occurrence` counts from 1."""
    return _find_occurrence(document.text, substring, occurrence)


def _find_occurrence(text, substring, occurrence):
    return list(re.finditer(re.escape(substring), text))[occurrence - 1].span()
