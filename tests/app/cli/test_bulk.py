import json
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import psutil
import pytest
from driver import find_free_port
from mock_http import block_external_hosts, serve_mock_http
from sample_documents import build_sample_document

import eventnest
from eventnest.core.curation.samples import load_sample_documents
from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.formats.records.jsonl import build_record
from eventnest.core.jobs.bulk.cluster import isolate_local_cluster

requires_ray = pytest.mark.skipif(
    not find_spec("ray"), reason="Ray is not installed; it has no build for Python 3.15, so use Python 3.14"
)


def sort_by_name(records):
    return sorted(records, key=lambda record: record["name"])


def find_writing_workers(job):
    """Return the Ray workers of `job` that have a temporary shard file open."""
    workers = []
    for process in job.children(recursive=True):
        with suppress(psutil.Error):
            if "MapWorker" in " ".join(process.cmdline()):
                workers += (process for file in process.open_files() if file.path.endswith(".part"))
    return workers


@requires_ray
def test_output_equals_single_process_extraction_although_a_worker_is_killed(tmp_path):
    samples = [document.strip_events() for document in load_sample_documents()]
    documents = [replace(samples[index % len(samples)], name=f"{index:02}") for index in range(48)]
    # The tagger warns about a given span that it would tag as another type.
    mention = Mention.from_span(build_sample_document().text, Span(0, 4), "T1", "Chemical", given=True)
    documents[0] = Document("00", build_sample_document().text, (mention,))
    for index in range(4):
        eventnest.write(documents[index::4], tmp_path / f"in/{index}", "jsonl")
    (tmp_path / "in/bad.a1").write_text("T1\tProtein 0 1\tx\n")
    command = [sys.executable, "-m", "eventnest", "bulk", "in", "-o", "out", "--model=graph", "--workers=2"]
    with block_external_hosts() as environment:
        job = psutil.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        try:
            while not (workers := find_writing_workers(job)):
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.02)
            workers[0].kill()
            output, errors = job.communicate(timeout=300)
        finally:
            if job.poll() is None:
                job.terminate()
    assert "in 48 documents" in output and "bad.txt, is missing" in errors and job.returncode == 1
    assert errors.count("00: 'IL-4' is given as Chemical") == 1
    lines = [line for path in (tmp_path / "out").glob("part-*") for line in path.read_text().splitlines()]
    assert sort_by_name(map(json.loads, lines)) == list(
        map(build_record, eventnest.load("graph").pipe(documents))
    )
    rerun = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "5 of 5 parts were already there" in rerun.stdout
    assert "bad.txt, is missing" in rerun.stderr and rerun.returncode == 1


@requires_ray
def test_an_existing_cluster_is_used_by_address(tmp_path):
    eventnest.write(build_sample_document().strip_events(), tmp_path / "in")
    with (
        isolate_local_cluster(),
        block_external_hosts() as environment,
        serve_mock_http(lambda path, form: (200, b"")) as (url, _),
        TemporaryDirectory() as temp_directory,
    ):
        # `ray start` sends a report even if usage statistics are disabled, so it goes to the mock server.
        environment["RAY_USAGE_STATS_REPORT_URL"] = url
        environment["RAY_AUTH_TOKEN"], port = secrets.token_hex(), find_free_port()
        start_arguments = f"start --head --block --num-cpus=1 --include-dashboard=false --port={port}".split()
        ray_command = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            *start_arguments,
            f"--temp-dir={temp_directory}",
        ]
        with psutil.Popen(ray_command, env=environment) as cluster:
            try:
                options = ["in", "-o", "out", "--model=graph", f"--address=127.0.0.1:{port}"]
                command = [sys.executable, "-m", "eventnest", "bulk", *options]
                subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
                assert cluster.poll() is None
            finally:
                for process in (*cluster.children(recursive=True), cluster):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()  # after SIGTERM, Ray takes 30 seconds to exit
    (shard_path,) = (tmp_path / "out").glob("part-*")
    assert json.loads(shard_path.read_text()) == build_record(
        eventnest.load("graph")(build_sample_document())
    )
