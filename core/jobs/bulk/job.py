"""Running the shards that an output directory lacks, under the output policy."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eventnest.core.formats.ledger import Job
from eventnest.core.formats.output_policy import OutputDirectory, describe_source
from eventnest.core.jobs.bulk.shards import SHARD_FILE_PREFIX, Shard, ShardResult

_logger = logging.getLogger(__name__)

# Runs shards, and yields their results in any order.
type ShardRunner = Callable[[Sequence[Shard]], Iterable[ShardResult]]


@dataclass
class BulkResult:
    """The counts are of this run. `errors` include those that earlier runs found in unchanged shards."""

    document_count: int = 0
    event_count: int = 0
    errors: list[str] = field(default_factory=list)


class BulkJob:
    """The constructor checks every shard file in `directory`, and changes nothing."""

    def __init__(self, directory: OutputDirectory, shards: Sequence[Shard], run_key: str) -> None:
        self._directory, self._job_name = directory, f"bulk {run_key}"
        self._jobs_by_file_name = {shard.output_path.name: self._build_job(shard) for shard in shards}
        self.result = BulkResult()
        self.pending_shards = []
        for shard in shards:
            name = shard.output_path.name
            if entry := directory.find_current_entry(name, self._jobs_by_file_name[name]):
                self.result.errors += entry.errors
            else:
                directory.check_file(name, self._jobs_by_file_name[name])
                self.pending_shards.append(shard)
        self._stage_stale_file_removal()

    def _build_job(self, shard: Shard) -> Job:
        sources = frozenset(describe_source(path, self._directory.path) for path in shard.input_paths)
        return Job(name=self._job_name, sources=sources, key=shard.output_path.name)

    def _stage_stale_file_removal(self) -> None:
        """Stage the removal of the shard files that this run would not write.

        The output policy permits it only if this run reads all the file's inputs that still exist.
        """
        directory = self._directory
        planned_sources = frozenset().union(*(job.sources for job in self._jobs_by_file_name.values()))
        for name in directory.list_files():
            if not name.startswith(SHARD_FILE_PREFIX) or name in self._jobs_by_file_name:
                continue
            sources = frozenset().union(*(job.sources for job in directory.get_writer_jobs(name)))
            deleted_sources = {
                source for source in sources - planned_sources if not (directory.path / source).exists()
            }
            reread_sources = sources & planned_sources
            # If all its inputs have been deleted, a shard file is the only copy of their documents.
            covered_sources = reread_sources | deleted_sources if reread_sources else frozenset()
            directory.stage_removal([name], Job(name=self._job_name, sources=covered_sources))

    def run(self, run_shards: ShardRunner, on_progress: Callable[[], object]) -> None:
        """Workers write to staging paths. Each shard is committed, and its warnings logged, on completion."""
        names_by_staging_path: dict[str, str] = {}
        staged_shards = []
        for shard in self.pending_shards:
            path = self._directory.create_staging_path(shard.output_path.suffix).resolve()
            names_by_staging_path[str(path)] = shard.output_path.name
            staged_shards.append(shard._replace(output_path=path))
        for result in run_shards(staged_shards) if staged_shards else ():
            name = names_by_staging_path[result.output_path]
            job = self._jobs_by_file_name[name]
            self._directory.stage_files({name: Path(result.output_path)}, job, result.errors)
            self._directory.commit()
            for message in result.warnings:
                _logger.warning("%s", message)
            self.result.document_count += result.document_count
            self.result.event_count += result.event_count
            self.result.errors += result.errors
            on_progress()
        self._directory.commit()
