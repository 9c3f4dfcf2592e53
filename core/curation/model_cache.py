"""A cache of loaded pipelines, shared by all threads of the process."""

from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING

from eventnest.core.engines.inspection import check_model_roles
from eventnest.core.engines.lookup import DEFAULT_TAGGER, MODEL_FILE, find_model_directory
from eventnest.core.pipeline import Pipeline, load_pipeline

if TYPE_CHECKING:
    from eventnest.core.curation.project import Project

_MAX_CACHED_PIPELINES = 3
_load_lock = Lock()


def get_pipeline(model: str, tagger: str = DEFAULT_TAGGER) -> Pipeline:
    """Load `model` on first use, and again after its directory or that of `tagger` has been rewritten."""
    with _load_lock:
        return _load_cached_pipeline(
            model, tagger, (_get_modification_time(model), _get_modification_time(tagger))
        )


def get_project_pipeline(project: Project) -> Pipeline:
    settings = project.settings
    check_model_roles(settings.model)
    return get_pipeline(settings.model, settings.tagger)


@lru_cache(maxsize=_MAX_CACHED_PIPELINES)
def _load_cached_pipeline(model: str, tagger: str, modification_times: tuple[int, int]) -> Pipeline:
    """`modification_times` is unused, except as a part of the cache key."""
    return load_pipeline(model, tagger=tagger)


def _get_modification_time(model: str) -> int:
    directory = find_model_directory(model)
    return (directory / MODEL_FILE).stat().st_mtime_ns if directory else 0
