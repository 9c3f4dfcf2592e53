"""Directory snapshots, a command runner and a stub engine for the tests of the output policy."""

from dataclasses import replace

from click.testing import CliRunner
from sample_documents import build_sample_document

from eventnest.app.cli.main import main


def snapshot_directory(directory):
    """Return the content of every file under `directory`, hidden ones too, and None for each subdirectory."""
    return {
        str(path.relative_to(directory)): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


def list_visible_files(directory):
    return sorted(path.name for path in directory.glob("[!.]*"))


def run_command(command, expected_status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result


class StubEngine:
    """Predicts the nested event of `build_sample_document()` for its text, and no event for any other."""

    def __init__(self):
        self.load_count, self.predicted_names, self.interrupt_after = 0, [], None

    def load(self, *arguments):
        self.load_count += 1
        return self

    def pipe(self, documents):
        for document in documents:
            if len(self.predicted_names) == self.interrupt_after:
                raise KeyboardInterrupt
            self.predicted_names.append(document.name)
            if document.text == build_sample_document().text:
                yield build_sample_document(document.name).drop_annotations(["E3"])
            else:
                yield replace(document, annotated=True)
