"""The manifest's keys, in a job that is run and in one that is a step of another."""

import sys

import pytest

from howdah import HowdahError
from howdah_mapreduce.testing import run_job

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
