"""What a suite works with: the options, the inputs, and one environment for all contestants."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.benchmarks.race import Disqualified, Sample
from tests.support import SAMPLES, GitRepository

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
HOWDAH = Path(sys.executable).with_name("howdah")
SEED = 1

# These would slow some contestants more than others, or point them at the user's own set-up.
_DROPPED = ("PYTHON", "HOWDAH_", "GIT_", "HADOOP_", "YARN_", "SPARK_", "PYSPARK_", "DASK_")
_MAXRSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10


@dataclass
class Bench:
    """An option that is None leaves the choice to the suite."""

    inputs: Path
    scratch: Path
    rounds: int | None = None
    megabytes: float | None = None
    only: list[str] | None = None
    peers: list[str] | None = None
    api: bool = False

    def wants(self, *workloads):
        return self.only is None or any(name in self.only for name in workloads)

    def admits(self, peer):
        """Say whether a peer takes part. `mrjob` stands for each `mrjob-…` of the default set."""
        if self.peers is None:
            return peer.default
        family = peer.name.partition("-")[0]
        return bool({"all", peer.name} & {*self.peers}) or (peer.default and family in self.peers)

    def input(self, kind, megabytes):
        """Return the path of a kind of input from generate.py, which is made on first use."""
        path = self.inputs / f"{kind}-{megabytes:g}MB-seed{SEED}"
        if not path.exists():
            self.inputs.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.inputs) as folder:
                draft = Path(folder, "draft")
                self.python("generate", kind, megabytes, SEED, draft)
                draft.rename(path)
        return path

    @cached_property
    def repository(self):
        """A Git repository of the samples and the benchmark's own modules, already fetched."""
        repository = GitRepository(self.scratch / "samples")
        for modules in filter(Path.exists, (SAMPLES, HERE / "modules")):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(modules, repository, ignore=ignore, dirs_exist_ok=True)
        repository.commit()
        self.time(HOWDAH, "list", "--repo", repository.url, "--ref", "main")
        return repository

    @cached_property
    def env(self):
        temporary = self.scratch / "tmp"
        temporary.mkdir()
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)},
            "HOWDAH_CACHE": str(self.scratch / "cache"),
            "HOWDAH_STATE": str(self.scratch / "state"),
            "TMPDIR": str(temporary),
            "PYTHONUTF8": "1",
        }

    def python(self, module, *args, **options):
        """Time one of the benchmark's own modules, such as `peers.plain`."""
        command = [sys.executable, "-m", f"tests.benchmarks.{module}", *args]
        return self.time(*command, env={"PYTHONPATH": ROOT}, **options)

    def time(self, *command, env=None, stdout=None):
        """Run a command to its end. What it prints goes to the file `stdout`, if one is given."""
        command = list(map(str, command))
        env = self.env | {name: str(value) for name, value in (env or {}).items()}
        log = self.scratch / "stderr"
        with open(stdout or os.devnull, "wb") as out, open(log, "wb") as err:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.scratch, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said = log.read_text(errors="replace")[-4000:]
            raise Disqualified(f"{shlex.join(command)}\nexited with {process.returncode}:\n{said}")
        return Sample(seconds, usage.ru_maxrss / _MAXRSS_PER_MIB)
