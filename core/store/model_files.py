"""The files that a backup holds, stored in chunks so that memory use is independent of their size."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from sqlalchemy import insert, select

from eventnest.core.errors import CorruptDataError
from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import model_files


class ModelFileRepository(Repository):
    def list_paths(self) -> list[str]:
        return list(self._connection.scalars(select(model_files.c.path).filter_by(chunk_index=0)))

    def write_chunks(self, path: str, chunks: Iterable[bytes]) -> None:
        """Store the file `path`. An empty file is stored as one empty chunk."""
        chunk_iterator = iter(chunks)
        chunk, chunk_index = next(chunk_iterator, b""), 0
        while chunk or chunk_index == 0:
            row = {"path": path, "chunk_index": chunk_index, "content": chunk, "checksum": crc32(chunk)}
            self._connection.execute(insert(model_files), row)
            chunk, chunk_index = next(chunk_iterator, b""), chunk_index + 1

    def read_chunks(self, path: str) -> Iterator[bytes]:
        """Yield the content of the file `path`. Raise `CorruptDataError` at a missing or damaged chunk."""
        query = select(model_files).filter_by(path=path).order_by(model_files.c.chunk_index)
        for expected_index, row in enumerate(self._connection.execute(query.execution_options(yield_per=1))):
            if (row.chunk_index, row.checksum) != (expected_index, crc32(row.content)):
                raise CorruptDataError(f"the stored file {path} does not match its checksum")
            yield row.content
