"""Running shards on Ray Data."""

import logging
import os
import site
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eventnest.core.errors import RemoteError, ValidationError, build_missing_extra_error
from eventnest.core.jobs.bulk.shards import Shard, ShardResult, run_shard
from eventnest.core.nn.memory import limit_kernel_cache
from eventnest.core.pipeline import load_pipeline

_MAX_TASK_RETRIES = 5


class _Worker:
    def __init__(self, shards: Sequence[Shard], model: str, tagger: str, device: str) -> None:
        limit_kernel_cache()
        self._shards, self._pipeline = shards, load_pipeline(model, device, tagger)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return run_shard(self._shards[row["index"]], self._pipeline)._asdict()


@contextmanager
def isolate_local_cluster() -> Iterator[None]:
    """Set the environment for a Ray that listens on loopback, requires a token and contacts no other host.

    Even with usage statistics disabled, Ray queries the metadata services of three cloud providers, unless
    it finds a cluster configuration in the home directory.
    """
    original_environment = os.environ.copy()
    with TemporaryDirectory() as home_directory:
        (Path(home_directory) / "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            HOME=home_directory,
            USERPROFILE=home_directory,
            PYTHONUSERBASE=site.getuserbase(),
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # restricts Ray to loopback on every operating system
            RAY_AUTH_MODE="token",
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(original_environment)


def run_shards(
    shards: Sequence[Shard],
    model: str,
    tagger: str,
    address: str | None,
    worker_count: int | None,
    device: str | None,
) -> Iterator[ShardResult]:
    """Run `shards` on the cluster at `address`, or on a temporary local one.

    Each worker has one CPU core, and one GPU if the cluster has any. A worker that crashes is replaced.
    """
    with nullcontext() if address else isolate_local_cluster():
        try:
            import ray
        except ImportError:
            package = "Ray, and so Python 3.14 (Ray has no build for Python 3.15)"
            raise build_missing_extra_error("bulk", package, "ray") from None
        options: dict[str, Any] = {} if address else {"include_dashboard": False, "num_cpus": worker_count}
        try:
            ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **options)
            resources = ray.cluster_resources()
            has_gpu_workers = device == "cuda" or (not device and "GPU" in resources)
            resource_name = "GPU" if has_gpu_workers else "CPU"
            if not (capacity := int(resources.get(resource_name, 0))):
                raise ValidationError(f"the cluster has no {resource_name}")
            ray.data.DataContext.get_current().enable_progress_bars = False
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            shard_indices = ray.data.from_items(
                [{"index": index} for index in range(len(shards))], override_num_blocks=len(shards)
            )
            warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
            results = shard_indices.map(
                _Worker,
                fn_constructor_args=(shards, model, tagger, "cuda" if has_gpu_workers else "cpu"),
                compute=ray.data.ActorPoolStrategy(
                    size=min(worker_count or capacity, capacity, len(shards)), max_tasks_in_flight_per_actor=1
                ),
                num_cpus=1,
                num_gpus=int(has_gpu_workers),
                max_task_retries=_MAX_TASK_RETRIES,
            )
            batch: Any
            for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                yield from (ShardResult(**row) for row in batch.to_pylist())
        except (ray.exceptions.RayError, ConnectionError) as error:
            raise RemoteError(f"Ray failed; rerun the same command to resume. {error}") from error
        finally:
            ray.shutdown()
