"""An input over a limit is rejected before it is loaded: the process has too little memory to load it."""

import io
import resource
import subprocess
import sys
import tarfile
import zipfile

import pytest

from eventnest.core.limits import MAX_ARCHIVE_BYTES, MAX_JSON_BYTES, MB

MEMORY_LIMIT_BYTES = 400 * MB
MEMBER_CONTENT = b"a" * (10 * MB)


def write_sparse_file(path, size):
    with path.open("wb") as file:
        file.write(b"[" if path.suffix == ".json" else b"a")
        file.truncate(size)


def write_zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for index in range(MAX_ARCHIVE_BYTES // len(MEMBER_CONTENT) + 1):
            archive.writestr(f"{index}.txt", MEMBER_CONTENT)


def write_tar_bomb(path):
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for index in range(MAX_ARCHIVE_BYTES // len(MEMBER_CONTENT) + 1):
            info = tarfile.TarInfo(f"{index}.txt")
            info.size = len(MEMBER_CONTENT)
            archive.addfile(info, io.BytesIO(MEMBER_CONTENT))


def write_nested_events(path):
    path.write_text("p53 up")
    path.with_suffix(".a1").write_text("T1\tProtein 0 3\tp53\n")
    events = "".join(f"E{index}\tRegulation:T2 Theme:E{index - 1}\n" for index in range(2, 100_000))
    path.with_suffix(".a2").write_text(f"T2\tRegulation 4 6\tup\nE1\tRegulation:T2 Theme:T1\n{events}")


CASES = {
    "a.txt": (lambda path: write_sparse_file(path, 2 * MEMORY_LIMIT_BYTES), "limit of 10 MB"),
    "a.json": (lambda path: write_sparse_file(path, 4 * MAX_JSON_BYTES), "limit of 200 MB"),
    "a.zip": (write_zip_bomb, "limit of 1,000 MB"),
    "a.tar.gz": (write_tar_bomb, "limit of 1,000 MB"),
    "a.xml": (lambda path: path.write_text("<article><body>" + "<sec>" * 1_000_000), "depth"),
    "nested.txt": (write_nested_events, "more than 32 deep"),
}


@pytest.mark.parametrize("name", CASES)
def test_an_oversized_input_is_rejected_within_a_memory_limit(tmp_path, name):
    write_input, expected = CASES[name]
    write_input(tmp_path / name)
    result = subprocess.run(
        [sys.executable, "-c", f"import eventnest; eventnest.read({name!r})"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES)),
        capture_output=True,
        text=True,
        check=False,
    )
    message = result.stderr.splitlines()[-1]
    assert "ValidationError" in message and expected in message
