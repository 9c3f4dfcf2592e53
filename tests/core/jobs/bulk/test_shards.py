import logging

from pyarrow import parquet
from sample_documents import build_document, build_sample_document

import eventnest
from eventnest.core.formats.records.jsonl import build_record
from eventnest.core.jobs.bulk import shards


def test_a_large_file_is_split_into_shards_and_parquet_has_the_jsonl_fields(tmp_path, monkeypatch, engine):
    documents = [build_sample_document(name).strip_events() for name in "abcde"]
    eventnest.write(documents, tmp_path / "in", "jsonl")
    monkeypatch.setattr(shards, "_BYTES_PER_SHARD", 1000)
    planned_shards, _ = shards.plan_shards([tmp_path / "in"], tmp_path / "out", "parquet", "run key")
    (tmp_path / "out").mkdir()
    assert [shards.run_shard(shard, engine).document_count for shard in planned_shards] == [2, 2, 1]
    rows = parquet.read_table(tmp_path / "out").to_pylist()
    assert sorted(rows, key=lambda row: row["name"]) == list(map(build_record, engine.pipe(documents)))


def test_the_result_includes_the_warnings_of_the_model(tmp_path, engine):
    text = "IL-4 induces STAT6 in " + "resting and activated cells, " * 150 + "too."
    eventnest.write(build_document(text, "T1 Protein IL-4", "T2 Protein STAT6", name="long"), tmp_path / "in")
    (shard,), _ = shards.plan_shards([tmp_path / "in"], tmp_path / "out", "jsonl", "run key")
    (tmp_path / "out").mkdir()
    (warning,) = shards.run_shard(shard, engine).warnings
    assert warning.startswith("long: ") and "overlapping windows" in warning
    assert not logging.getLogger("eventnest").handlers
