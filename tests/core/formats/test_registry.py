"""The registry alone determines which formats are read and written."""

import subprocess
import sys
from types import ModuleType

import pytest
from sample_documents import write_files

import eventnest
from eventnest.core.documents.document import Document
from eventnest.core.errors import ValidationError
from eventnest.core.formats import registry
from eventnest.core.formats.interfaces import Reader, SingleFileFormat
from eventnest.core.formats.records.line_stream import scan_lines


def test_every_entry_refers_to_an_existing_attribute():
    assert all(registry.load_writer(name).suffixes for name in registry.list_output_formats())
    assert all(callable(registry.load_shard_writer(name)) for name in registry.list_shard_formats())
    assert len({format.name for format in registry.FORMATS}) == len(registry.FORMATS)


@pytest.mark.parametrize("suffix", sorted(registry.list_input_suffixes()))
def test_the_readers_of_a_suffix_share_a_scanner_and_have_distinct_titles(suffix):
    readers = registry.load_readers(suffix)
    assert len({reader.scanner for reader in readers.values()}) == 1
    assert len(readers) == sum(suffix in format.suffixes for format in registry.FORMATS)


@pytest.mark.parametrize("name", ["docx", "pubmed", "parquet"])
def test_a_name_without_a_writer_is_rejected_with_the_valid_names(name):
    with pytest.raises(ValidationError, match=f"there is no format {name}; use one of standoff, brat, jsonl"):
        registry.load_writer(name)


def test_one_module_and_one_entry_add_a_reader_and_a_writer(tmp_path, monkeypatch):
    module = ModuleType("eventnest.core.formats.records.example")
    module.READER = Reader(
        scanner=scan_lines,
        detector=lambda text: text.header.startswith("EXAMPLE "),
        splitter=lambda text: text.lines,
        parser=lambda line, default_name, schema: Document(*line.split()[1:]),
    )
    module.WRITER = SingleFileFormat(
        suffixes=(".example",),
        format_record=lambda document, schema: f"EXAMPLE {document.name} {document.text}\n",
    )
    entry = registry.Format(
        "example",
        "Example",
        suffixes=(".example", ".txt"),
        reader="records.example:READER",
        writer="records.example:WRITER",
    )
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(registry, "FORMATS", (*registry.FORMATS, entry))
    documents = [Document("a", "first"), Document("b", "second")]
    eventnest.write(documents, tmp_path, "example")
    write_files(tmp_path, {"more.txt": "EXAMPLE c third\n"})
    assert eventnest.read(tmp_path) == [*documents, Document("c", "third")]
    assert registry.describe_input_formats().endswith(" or Example")


@pytest.mark.parametrize("command", ["--help", "extract --help", "bulk --help"])
def test_help_imports_no_reader_or_writer(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "eventnest", *command.split()]
    import_log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "formats.registry" in import_log
    assert [
        name for name in ("formats.records", "formats.standoff", "lxml", "pyarrow") if name in import_log
    ] == []
