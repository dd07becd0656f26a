"""The `run_job` fixture, which pytest finds wherever Howdah is installed."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from howdah_mapreduce.testing import Trial


def pytest_pycollect_makemodule(module_path: Path) -> None:
    """Let a test inside a module import it, and its siblings, as a job does."""
    if (repository := _repository_of(module_path)) and str(repository) not in sys.path:
        sys.path.append(str(repository))


@pytest.fixture
def run_job(request: pytest.FixtureRequest) -> Callable[..., "Trial"]:
    """Run a job class or component on records in memory: `run_job(job, records, **params)`."""
    from howdah_mapreduce.testing import run_job

    return partial(run_job, repository=_repository_of(request.path) or request.config.rootpath)


def _repository_of(test: Path) -> Path | None:
    return next((f.parent for f in test.parents if (f / "module.toml").exists()), None)
