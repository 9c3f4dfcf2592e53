"""Rendering of a document as labeled arcs over wrapped text, for the editor, notebooks and saved pages."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent


def read_assets(*names: str, directory: Path = _PACKAGE_DIRECTORY) -> str:
    """Return the concatenated text of the files `names` in `directory`."""
    return "\n".join((directory / name).read_text(encoding="utf-8") for name in names)


def read_bundle(name: str, directory: Path = _PACKAGE_DIRECTORY) -> str:
    """Return the JavaScript bundle `name`, which `npm run build` writes to `directory`/bundles."""
    return read_assets(f"bundles/{name}.js", directory=directory)
