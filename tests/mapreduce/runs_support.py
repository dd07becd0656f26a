"""What the tests of recorded runs share."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.mapreduce.test_local_engine import eventually
from tests.support import HOWDAH, run_howdah

# In each step, the files in the folder `gate` say what to do, and `trace` says what ran.
TWO_STEPS = """
from pathlib import Path

def pass_gate(gate, step):
    with open(f"{gate}/trace", "a") as trace:
        print(step, file=trace)
    print("in", step)
    while os.path.exists(f"{gate}/hold-{step}"):
        time.sleep(0.01)
    if os.path.exists(f"{gate}/fail-{step}"):
        raise RuntimeError(f"{step} broke")

class Count(CountJob):
    gate: str
    lines = Counter()
    seen = Output("text")

    def keys(self, line):
        self.lines.add(1)
        self.seen.write(line)
        return line.split()

    def finish_map(self):
        pass_gate(self.gate, "first")
        return []

class Shout(MapReduceJob):
    gate: str

    def map(self, pair):
        yield pair[0].upper(), pair[1]

    def finish_map(self):
        pass_gate(self.gate, "second")
        return []

class Job(MapReduceJob):
    steps = [Count, Shout]
"""


def state(name):
    return Path(os.environ["HOWDAH_STATE"], name)


def lines(folder="out"):
    parts = sorted(Path(folder).glob("part-*"))
    return [line for part in parts for line in part.read_text().splitlines()]


def as_json(*arguments, **options):
    return json.loads(run_howdah(*arguments, "--json", **options).stdout)


def trace():
    return Path("gate/trace").read_text().split() if os.path.exists("gate/trace") else []


def two_steps(output="out"):
    """Return the arguments that run `TWO_STEPS`."""
    return ["run", "m/job", "-i", "in", "-o", output, "-p", f"gate={Path('gate').absolute()}"]


@contextmanager
def held_in(step, *arguments):
    """Yield a submitter whose job waits in a step. After the block, it is dead."""
    (hold := Path(f"gate/hold-{step}")).touch()
    before = trace().count(step)
    with subprocess.Popen([*HOWDAH, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: trace().count(step) > before or process.poll() is not None)
            assert process.poll() is None
            yield process
        finally:
            process.kill()
    hold.unlink(missing_ok=True)
