"""A real sandbox for tests. Other folders import these fixtures into their own conftest."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from howdah.folders import cache_dir
from howdah_hadoop.sandbox.control import Cluster, Sandbox
from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines

# Taken before any test moves the cache, so that jars are fetched once for each machine.
USER_CACHE = cache_dir()
_USERS_CHOICE = os.environ.get("HOWDAH_CACHE", "")
_SHARED = pytest.StashKey()


@dataclass(frozen=True)
class RunningSandbox:
    control: Sandbox
    cluster: Cluster
    state: Path

    @property
    def env(self):
        """The variables under which Howdah sees this sandbox as a component."""
        return {"HOWDAH_STATE": str(self.state)}

    def java(self, main, *args, jars=()):
        """Return the command that runs one of Hadoop's own tools against this sandbox."""
        class_path = os.pathsep.join([*map(str, jars), self.cluster.class_path])
        return [self.cluster.java, "-XX:TieredStopAtLevel=1", "-cp", class_path, main, *args]

    def fs(self, *args):
        """Run `hadoop fs`, and return what it prints."""
        command = self.java("org.apache.hadoop.fs.FsShell", *map(str, args))
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


@contextmanager
def running_sandbox(state, line=DEFAULT_LINE, name="hadoop", **options):
    """Keep a sandbox up under the state folder `state`. The options are those of `Sandbox.up`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOWDAH_STATE", str(state))
        patch.setenv("HOWDAH_CACHE", _USERS_CHOICE)
        control = Sandbox(name)
        cluster = control.up(built_in_lines()[line], **options)
    try:
        yield RunningSandbox(control, cluster, Path(state))
    finally:
        control.down()


@pytest.fixture(scope="session")
def shared_sandbox(request, tmp_path_factory):
    """The default sandbox: started once, however many folders import this fixture."""
    config = request.config
    if _SHARED not in config.stash:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        state = tmp_path_factory.mktemp("sandbox")
        config.stash[_SHARED] = stack.enter_context(running_sandbox(state))
    return config.stash[_SHARED]


@pytest.fixture
def user_jars(isolation):
    """Give the test's own cache the jars of the user's."""
    (USER_CACHE / "jars").mkdir(mode=0o700, exist_ok=True)
    (cache_dir() / "jars").symlink_to(USER_CACHE / "jars")


@pytest.fixture
def sandbox(shared_sandbox, user_jars, monkeypatch):
    """The shared sandbox, which this test and its commands see as `sandbox/hadoop`."""
    monkeypatch.setenv("HOWDAH_STATE", str(shared_sandbox.state))
    return shared_sandbox
