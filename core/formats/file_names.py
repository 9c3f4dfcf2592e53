"""File names for documents."""

import re
from hashlib import blake2b

from eventnest.core.errors import ConflictError
from eventnest.core.formats import duee_schema, manifest

MAX_STEM_BYTES = 200
_HASH_BYTES = 6


def sanitize_name(name: str) -> str:
    return re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|\ud800-\udfff]', "_", name) or "_"


def _append_hash(name: str) -> str:
    digest = blake2b(name.encode(errors="backslashreplace"), digest_size=_HASH_BYTES).hexdigest()
    prefix = sanitize_name(name).encode()[: MAX_STEM_BYTES - len(digest) - 1].decode(errors="ignore")
    return f"{prefix}-{digest}"


def build_file_stem(name: str) -> str:
    """Convert the document `name` to a portable file stem that contains no path separator."""
    stem = sanitize_name(name)
    return stem if len(stem.encode()) <= MAX_STEM_BYTES else _append_hash(name)


class StemAllocator:
    """Gives distinct names distinct stems, also on a file system that ignores case."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._stems = {name.removesuffix(".json") for name in (manifest.FILE_NAME, duee_schema.FILE_NAME)}

    def allocate_stem(self, name: str, is_draft: bool = False) -> str:
        """Return an unused stem for the document `name`, or raise ConflictError if `name` is repeated."""
        if name not in self._names:
            for stem in (build_file_stem(name), _append_hash(name)):
                if is_draft:
                    stem = stem.removesuffix(manifest.DRAFT_SUFFIX) + manifest.DRAFT_SUFFIX
                if stem.casefold() not in self._stems:
                    self._names.add(name)
                    self._stems.add(stem.casefold())
                    return stem
        raise ConflictError(f"{name}: another document has this name; rename one of them")
