"""Downloading the public BioNLP corpora, from their mirrors on GitHub."""

import os
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from eventnest.core.errors import OutputExistsError, RemoteError
from eventnest.core.formats import input_files
from eventnest.core.formats.output_policy import lock_directory
from eventnest.core.remote.http_client import download_bytes

BASE_URL_VARIABLE = "EVENTNEST_CORPORA"
_DEFAULT_BASE_URL = "https://github.com/openbiocorpora"
_DATA_DIRECTORY = "original-data"
_SPLITS = ("train", "devel")


class CorpusSource(NamedTuple):
    repository: str
    title: str
    license: str


DEFAULT_CORPORA = ("ge09", "ge11", "ge13")
CORPORA = {
    "ge09": CorpusSource("bionlp-st-2009", "GENIA 2009", "CC BY 3.0"),
    "ge11": CorpusSource(
        "bionlp-st-2011-ge", "GENIA 2011", "non-profit research; derived systems must name the source"
    ),
    "ge13": CorpusSource("bionlp-st-2013-ge", "GENIA 2013", "CC BY 3.0"),
    "epi11": CorpusSource("bionlp-st-2011-epi", "Epigenetics 2011", "CC BY 3.0"),
    "id11": CorpusSource("bionlp-st-2011-id", "Infectious Diseases 2011", "CC BY 3.0"),
    "cg13": CorpusSource("bionlp-st-2013-cg", "Cancer Genetics 2013", "CC BY-SA 3.0"),
    "pc13": CorpusSource("bionlp-st-2013-pc", "Pathway Curation 2013", "CC BY-SA 3.0"),
}


def _is_license(path: PurePath) -> bool:
    return path.name.upper().startswith("LICEN")


def _get_destination(path: PurePosixPath) -> PurePosixPath | None:
    """Return the path of an archive member in the corpus, or None to skip it. Test sets have no gold."""
    parts = path.parts[1:]
    if len(parts) > 2 and parts[0] == _DATA_DIRECTORY and parts[1] in _SPLITS:
        return PurePosixPath(*parts[1:])
    return PurePosixPath(path.name) if len(parts) == 1 and _is_license(path) else None


def download_corpus(name: str, output_directory: Path) -> list[Path]:
    """Create `output_directory/name` atomically, unless it holds the corpus. Return its license files."""
    corpus_directory, repository = output_directory / name, CORPORA[name].repository
    with lock_directory(output_directory):
        if not any(path for split in _SPLITS for path in (corpus_directory / split).rglob("*.a2")):
            if corpus_directory.is_file() or any(corpus_directory.glob("*")):
                raise OutputExistsError(
                    f"{corpus_directory} exists and is not the corpus {name}; choose another directory"
                )
            _unpack_repository(repository, corpus_directory)
    return sorted(path for path in corpus_directory.rglob("*") if _is_license(path))


def _unpack_repository(repository: str, corpus_directory: Path) -> None:
    url = f"{os.environ.get(BASE_URL_VARIABLE, _DEFAULT_BASE_URL)}/{repository}/archive/HEAD.tar.gz"
    members = input_files.list_archive_files(
        f"{repository}.tar.gz", download_bytes(url), lambda path: bool(_get_destination(path))
    )
    if not any(member.path.suffix == ".a2" for member in members):
        raise RemoteError(f"{url} has no annotations under {_DATA_DIRECTORY}")
    with TemporaryDirectory(dir=corpus_directory.parent, prefix=".") as staging_directory:
        for member in members:
            path = Path(
                staging_directory,
                corpus_directory.name,
                _get_destination(PurePosixPath(*member.path.parts[1:])) or "",
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(member.read_bytes())
        if corpus_directory.exists():
            corpus_directory.rmdir()
        Path(staging_directory, corpus_directory.name).rename(corpus_directory)
