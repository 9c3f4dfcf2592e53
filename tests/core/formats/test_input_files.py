"""A file that is unreadable or has an undecodable name is reported, and the others are read."""

import os
import tarfile
from contextlib import chdir, contextmanager

import pytest
from sample_documents import write_files

from eventnest.core.formats.corpus import Corpus

LATIN_1_NAME = os.fsdecode(b"caf\xe9.txt")


def read_corpus(*inputs):
    corpus = Corpus(inputs)
    names = [document.name for document in corpus]
    return names, "\n".join(map(str, corpus.errors)).encode().decode()


@contextmanager
def drop_root_privileges():
    user_id = os.geteuid()
    os.seteuid(user_id or 65534)
    try:
        yield
    finally:
        os.seteuid(user_id)


@pytest.mark.parametrize("source", ["directory", "files", "archive"])
def test_a_file_name_that_is_not_utf_8_is_reported(tmp_path, source):
    directory = write_files(tmp_path / "in", {"valid.txt": "Text.", LATIN_1_NAME: "Text."})
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        archive.add(directory, "in")
    inputs = {"directory": [directory], "files": directory.iterdir(), "archive": [tmp_path / "in.tar"]}
    names, errors = read_corpus(*inputs[source])
    assert names == ["valid"]
    assert r"caf\xe9.txt: the file name is not UTF-8; rename it" in errors


@pytest.mark.parametrize("mode", [0o000, 0o444])
def test_an_unreadable_subdirectory_is_reported(tmp_path, mode):
    write_files(tmp_path, {"in/valid.txt": "Text.", "in/locked/a.txt": "Text.", "in/.cache/a.txt": "Text."})
    for name in ("locked", ".cache"):
        (tmp_path / "in" / name).chmod(mode)
    tmp_path.chmod(0o755)
    with chdir(tmp_path), drop_root_privileges():
        names, errors = read_corpus("in")
    assert names == ["valid"]
    assert errors.startswith("in/locked")
    assert errors.endswith("cannot be read (Permission denied)")
    assert ".cache" not in errors


@pytest.mark.parametrize("name", ["moved.txt", "unmounted"])
def test_a_dangling_link_is_reported(tmp_path, name):
    write_files(tmp_path, {"valid.txt": "Text."})
    (tmp_path / name).symlink_to("absent")
    names, errors = read_corpus(tmp_path)
    assert names == ["valid"]
    assert f"{name}: cannot be read" in errors


def test_a_linked_directory_is_read_once(tmp_path):
    write_files(tmp_path, {"in/sub/a.txt": "Text.", "other/b.txt": "Text.", "outside.txt": "Text."})
    for name, target in {"first": "../other", "second": "../other", "alias": "sub", "up": ".."}.items():
        (tmp_path / "in" / name).symlink_to(target)
    names, errors = read_corpus(tmp_path / "in")
    assert (sorted(names), errors) == (["a", "b"], "")


def test_a_link_in_an_archive_is_reported(tmp_path):
    directory = write_files(tmp_path / "in", {"valid.txt": "Text."})
    (directory / "link.txt").symlink_to("valid.txt")
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        archive.add(directory, "in")
    names, errors = read_corpus(tmp_path / "in.tar")
    assert names == ["valid"]
    assert "link.txt: cannot be read (the member is a link" in errors
