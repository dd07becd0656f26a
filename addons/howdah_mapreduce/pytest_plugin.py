"""The `run_job` fixture, which pytest finds wherever Howdah is installed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from howdah_mapreduce.testing import Trial


@pytest.fixture
def run_job(request: pytest.FixtureRequest) -> Callable[..., "Trial"]:
    """Run a job class or component on records in memory: `run_job(job, records, **params)`."""
    from howdah_mapreduce.testing import run_job

    module = next((f for f in request.path.parents if (f / "module.toml").exists()), None)
    return partial(run_job, repository=module.parent if module else request.config.rootpath)
