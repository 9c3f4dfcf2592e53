"""Parquet, with the fields of JSON Lines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from eventnest.core.documents.document import Document
from eventnest.core.formats.records import jsonl

_STRING = pa.string()
_MENTION_FIELDS = {"text": _STRING, "spans": pa.list_(pa.list_(pa.int32()))}
_ENTITY_FIELDS = {"id": _STRING, "type": _STRING, **_MENTION_FIELDS, "reference": _STRING}
_EVENT_FIELDS = {
    "id": _STRING,
    "type": _STRING,
    "trigger": pa.struct(_MENTION_FIELDS),
    "arguments": pa.list_(pa.struct({"role": _STRING, "target": _STRING})),
    "flags": pa.list_(_STRING),
    "polarity": _STRING,
    "score": pa.float64(),
}
_TABLE_SCHEMA = pa.schema(
    {
        "name": _STRING,
        "text": _STRING,
        "entities": pa.list_(pa.struct(_ENTITY_FIELDS)),
        "events": pa.list_(pa.struct(_EVENT_FIELDS)),
        "predicted": pa.bool_(),
    }
)
_ROW_GROUP_SIZE = 2000


@contextmanager
def open_shard(path: Path) -> Iterator[Callable[[Document], object]]:
    rows: list[object] = []

    def flush_rows() -> None:
        writer.write_table(pa.Table.from_pylist(rows, _TABLE_SCHEMA))
        rows.clear()

    def write_document(document: Document) -> None:
        if len(rows) == _ROW_GROUP_SIZE:
            flush_rows()
        rows.append(jsonl.build_record(document))

    with parquet.ParquetWriter(path, _TABLE_SCHEMA) as writer:
        yield write_document
        flush_rows()
