"""One sandbox with HBase for this folder's tests, and tables in it."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from howdah.runtime import Runtime
from howdah_hbase.sandbox import HBaseService
from tests.hadoop.conftest import running_sandbox, user_jars  # noqa: F401
from tests.hbase.tables import HBase

HERE = Path(__file__).parent
LEASE_SECONDS = 2

_SETTINGS = {
    "hbase.client.scanner.timeout.period": str(LEASE_SECONDS * 1000),
    # Otherwise the master's own scans get no longer than the lease, and a slow start ends it.
    "hbase.client.meta.scanner.timeout.period": "60000",
    "hbase.server.thread.wakefrequency": "200",
}
_stack = ExitStack()
_running = []


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """End the sandbox with this folder's last test, so that it slows no others."""
    if nextitem is None or HERE not in nextitem.path.parents:
        _stack.close()


def pytest_sessionfinish():
    _stack.close()


@pytest.fixture
def hbase(user_jars, tmp_path_factory, monkeypatch):  # noqa: F811
    """The HBase of `sandbox/hadoop`."""
    if not _running:
        state = tmp_path_factory.mktemp("hbase")
        starting = running_sandbox(state, settings=_SETTINGS, services=[HBaseService()])
        _running.append(_stack.enter_context(starting))
        _stack.callback(_running.clear)
    monkeypatch.setenv("HOWDAH_STATE", str(_running[0].state))
    return HBase(_running[0], Runtime())


@pytest.fixture
def run(howdah):
    """Run a job of jobs/tables."""
    jobs = "--workspace", HERE / "jobs"
    return lambda job, *args, **options: howdah("run", f"tables/{job}", *jobs, *args, **options)
