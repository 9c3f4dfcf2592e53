import io
import tarfile
import zipfile

import pytest
from sample_documents import DATA, build_sample_document, write_files

import eventnest
from eventnest.core.errors import EventnestError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.standoff import format_standoff_files

VALID_FILES = {
    f"a{suffix}": content for suffix, content in format_standoff_files(build_sample_document()).items()
}
IGNORED_FILES = {
    "LICENSE": "x",
    "README": "x",
    "README.txt": "x",
    "meta.json": "{}",
    ".DS_Store": b"\0\xff",
    "._a.txt": b"\0\xff",
    "__MACOSX/._a.a1": b"\0\xff",
}


def build_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def read_names_and_errors(*inputs):
    corpus = Corpus(inputs)
    return [document.name for document in corpus], [str(error) for error in corpus.errors]


def test_files_directories_archives_and_uploads_yield_the_same_document(tmp_path):
    directory = write_files(tmp_path / "in", VALID_FILES | IGNORED_FILES)
    (tmp_path / "in.zip").write_bytes(build_zip(VALID_FILES | IGNORED_FILES))
    with tarfile.open(tmp_path / "in.tar.gz", "w:gz") as archive:
        archive.add(directory, "./deep/er")
    uploads = [(name, content.encode()) for name, content in VALID_FILES.items()]
    for inputs in (
        [directory],
        [directory / "a.txt"],
        [directory / "a.a2"],
        sorted(directory.glob("*")),
        [tmp_path / "in.zip"],
        [tmp_path / "in.tar.gz"],
        uploads,
        [("up.zip", build_zip(VALID_FILES))],
    ):
        assert Corpus(inputs).read_all() == [build_sample_document("a")]


def test_a_document_is_annotated_only_if_it_has_an_a2(tmp_path):
    write_files(tmp_path, {"a.txt": "x", "b.txt": "y", "b.a2": "", "c.1.TXT": "z"})
    assert [(document.name, document.annotated) for document in eventnest.read(tmp_path)] == [
        ("a", False),
        ("b", True),
        ("c.1", False),
    ]


def test_text_is_written_back_byte_for_byte(tmp_path):
    text = "\ufeffIL2\r\np53\r".encode()
    (document,) = eventnest.read(
        write_files(tmp_path / "in", {"a.txt": text, "a.a1": "T1\tProtein 6 9\tp53"})
    )
    eventnest.write(document, tmp_path / "out")
    assert (tmp_path / "out/a.txt").read_bytes() == text


def test_the_schema_determines_the_given_entities_of_brat(tmp_path):
    eventnest.write(build_sample_document("a"), tmp_path, "brat")
    with (tmp_path / "a.ann").open("a") as file:
        file.write("T9\tEntity 82 86\ttail\nN1\tReference T1 HGNC:6014\tIL4\n")
    (document,) = eventnest.read(tmp_path)
    assert [a.id for a in document.annotations if a.given] == ["T1", "T2", "T3", "T4", "T5", "N1"]


@pytest.mark.parametrize(
    ("invalid_files", "expected"),
    [
        ({"b.a1": ""}, "b.a1: its text, b.txt, is missing"),
        ({"b.txt": "é".encode("latin-1")}, "b.txt, line 1: the file is not UTF-8"),
        ({"b.txt": "x".encode("utf-16-le")}, "save it as UTF-8"),
        ({"b.txt": "x", "b.a2": "", "b.ann": ""}, "remove one or the other"),
        ({"b.txt": "x" * 10_000_001}, "over the limit of 10 MB"),
    ],
)
def test_an_invalid_document_is_reported_and_the_others_are_read(tmp_path, invalid_files, expected):
    for source in (
        write_files(tmp_path, VALID_FILES | invalid_files),
        ("all.zip", build_zip(VALID_FILES | invalid_files)),
    ):
        names, (error,) = read_names_and_errors(source)
        assert names == ["a"]
        assert expected in error


def test_an_invalid_input_is_reported(tmp_path):
    write_files(
        tmp_path,
        {"cut.zip": build_zip(VALID_FILES)[:90], "not.tar.gz": "text", "empty/x.pdf": "", "paper.pdf": ""},
    )
    for name, expected in {
        "cut.zip": "cannot be read",
        "not.tar.gz": "cannot be read",
        "empty": "contains no .txt",
        "absent": "no such file",
        "cut.zip/train": "an archive is read whole",
    }.items():
        assert expected in read_names_and_errors(tmp_path / name)[1][0]
    with pytest.raises(EventnestError, match="no documents"):
        eventnest.read(tmp_path / "paper.pdf")


def test_conflicting_uploads_with_one_name_are_reported():
    assert "two different files" in read_names_and_errors(("a.txt", b"x"), ("a.txt", b"y"))[1][0]


def test_a_document_name_cannot_escape_the_output_directory(tmp_path):
    (member,) = Corpus([("up.zip", build_zip({"../../x.txt": "text"}))]).read_all()
    for document in (member, eventnest.Document("../y", "text"), eventnest.Document("/z", "text")):
        eventnest.write(document, tmp_path / "deep/out")
    written_paths = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(path.suffix for path in written_paths) == [".json", ".txt", ".txt", ".txt"]
    assert {path.parent for path in written_paths} == {tmp_path / "deep/out"}


@pytest.mark.parametrize("name", ["ge09", "ge11", "ge13", "id11", "epi11", "cg13", "pc13"])
def test_a_public_corpus_round_trips_every_line(extract_public_archive, name):
    directory = extract_public_archive(f"corpora/{name}") / name
    originals = {path.name: path.read_bytes().decode() for path in directory.glob("*/*.*")}
    documents = eventnest.read(DATA / f"corpora/{name}.tar.gz")
    assert len(documents) == sum(file_name.endswith(".txt") for file_name in originals)
    for document in documents:
        for suffix, content in format_standoff_files(document).items():
            original = originals[document.name + suffix]
            if suffix == ".txt":
                assert content == original
            else:
                assert sorted(map(str.split, content.splitlines())) == sorted(
                    map(str.split, original.splitlines())
                )
