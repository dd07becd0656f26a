"""The manifest's keys, in a job that is run and in one that is a step of another."""

import sys
from pathlib import Path

import pytest

from howdah import HowdahError
from howdah_mapreduce import runs, submit
from howdah_mapreduce.jobs.defaults import RunDefaults, default_queue
from howdah_mapreduce.local.engine import LocalEngine
from howdah_mapreduce.planning.planner import StepPlan
from howdah_mapreduce.testing import run_job
from tests.support import write

PIPELINE = "class Job(MapReduceJob): steps = ['m/inner']\nclass Inner(MapReduceJob): size: int = 1"
INNER = '[components.inner]\ntype = "mapreduce.job"\n'


@pytest.fixture(autouse=True)
def _forget_what_run_job_imports():
    yield
    for name in ("m", "m.job"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reducer = 2", "Did you mean 'reducers'"),
        ("params = 3", "`params` is 3"),
        ("params = { sise = 2 }", "Did you mean 'size'"),
        ('inputs = "a"', "list of strings"),
        ("inputs = [1]", "list of strings"),
        ("reducers = 0", "from 1 to"),
        ("reducers = 20001", "from 1 to"),
        ("reducers = true", "from 1 to"),
        ('memory = "lots"', "no size"),
        ('memory = "512"', "at least 1M"),
        ("queue = 1", "a string"),
    ],
)
def test_a_bad_key_is_refused_with_its_place(job, line, message):
    job(PIPELINE, f'{INNER}class = "job:Inner"\n{line}')

    for id in ("m/job", "m/inner"):
        with pytest.raises(HowdahError, match=message) as caught:
            run_job(id, [])
        assert "[components.inner] of m/module.toml" in str(caught.value)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (INNER, "FILE:CLASS"),
        (f'{INNER}class = "job:Inner"\nmemroy = "1G"', "Did you mean 'memory'"),
        ('[components.inner]\ntype = "streaming.job"\nreducer = "cat"\nreducers = 0', "from 1 to"),
    ],
)
def test_a_run_checks_its_steps(job, run, table, message):
    job(PIPELINE, table)

    with pytest.raises(HowdahError, match=message):
        run()


def test_a_step_never_gets_the_secret_that_another_names(job, run, monkeypatch):
    source = """
        class Job(MapReduceJob):
            steps = ["m/a", "m/b"]

        class Inner(MapReduceJob):
            token: Secret

            def map(self, line):
                yield line + str(len(self.token.reveal()))
    """
    table = (
        '[components.{0}]\ntype = "mapreduce.job"\nclass = "job:Inner"\nparams.token = "env:{0}"\n'
    )
    job(source, table.format("a") + table.format("b"))
    monkeypatch.setenv("a", "one")
    monkeypatch.setenv("b", "other")

    with pytest.raises(HowdahError, match=r"token .* is required"):
        run()
    assert run(params={"token": "env:b"}) == ["a55"]


def test_a_step_keeps_its_own_resources_unless_flags_say_otherwise(job, monkeypatch):
    source = """
        class Inner(CountJob):
            def keys(self, line):
                return [line[0]]

        class Job(MapReduceJob):
            steps = ["m/inner", Inner]
    """
    inner = f'{INNER}class = "job:Inner"\nreducers = 3\nmemory = "64M"'
    job(source, f'reducers = 2\nmemory = "128M"\n{inner}')
    write(".", {"in": "a\n"})
    seen, run_stage = [], LocalEngine.run

    def watched(engine, stage, *arguments):
        seen.append((stage.reducers, stage.memory >> 20))
        return run_stage(engine, stage, *arguments)

    monkeypatch.setattr(LocalEngine, "run", watched)

    first = submit("m/job", "in", output="a").wait()
    runs.rerun(first.id, output="b").wait()
    submit("m/job", "in", output="c", reducers=1, memory="32M").wait()

    assert seen == [(3, 64), (2, 128)] * 2 + [(1, 32)] * 2


@pytest.mark.parametrize(
    ("outer", "flags", "lines"),
    [
        ("", [], ["a", "c"]),
        ('inputs = ["b", "side=a"]', [], ["a", "b"]),
        ('inputs = ["b", "side=a"]', ["c", "side=b"], ["b", "c"]),
    ],
)
def test_an_input_defaults_to_that_of_the_step_that_reads_it(job, outer, flags, lines):
    source = """
        class Job(MapReduceJob):
            steps = ["m/inner", "m/later"]

        class Inner(MapReduceJob):
            pass

        class Later(MapReduceJob):
            def map(self, line):
                yield line

            @named_input()
            def side(self, line):
                yield line
    """
    later = INNER.replace("inner", "later") + 'class = "job:Later"\ninputs = ["b", "side=c"]'
    job(source, f'{outer}\n{INNER}class = "job:Inner"\ninputs = ["a"]\n{later}')
    write(".", {name: f"{name}\n" for name in "abc"})

    result = submit("m/job", flags, output="out").wait()

    assert sorted("".join(Path("out", it).read_text() for it in result.files).split()) == lines


def test_a_run_has_one_queue():
    def queue(outer, *inner):
        choices = (RunDefaults(queue=it).within(RunDefaults(queue=outer)) for it in inner)
        blank = StepPlan._make([None] * len(StepPlan._fields))
        return default_queue([blank._replace(choices=it) for it in choices])

    assert (queue(None, None), queue(None, None, "a"), queue("c", "a", "b")) == (None, "a", "c")
    with pytest.raises(HowdahError, match="queues a and b"):
        queue(None, "a", "b")
