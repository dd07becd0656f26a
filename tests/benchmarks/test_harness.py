"""The harness itself, on a few KB."""

import pytest

from tests.benchmarks import chart
from tests.benchmarks.bench import Bench
from tests.benchmarks.race import Contestant, Disqualified, Sample, Target, race
from tests.benchmarks.suites import local
from tests.support import write


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "inputs", tmp_path, rounds=1)


def contestant(name, *parts, seconds=1):
    def run(output):
        write(output, {f"part-{number}": part for number, part in enumerate(parts)})
        return Sample(seconds)

    return Contestant(name, run)


@pytest.mark.slow
def test_howdah_and_the_plain_script_agree_until_a_job_is_wrong(bench):
    bench.megabytes, bench.peers = 0.02, ["plain"]
    results = list(local.run(bench))
    workloads = ["wordcount", "wordcount-fold", "sessions", "sort", "grep"]
    assert [result.workload for result in results] == workloads
    assert all(list(result.others) == ["plain"] and result.met is None for result in results)

    code = (bench.repository.path / "sessions/job.py").read_text()
    bench.repository.commit(
        {"sessions/job.py": code.replace("sessions, total", "sessions + 1, total")}
    )
    bench.only = ["sessions"]
    with pytest.raises(Disqualified, match=r"plain .* and howdah .* disagree"):
        list(local.run(bench))


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        (["a\t1\nb\t3\n"], "disagree"),
        (["a\t1\n"], "disagree"),
        (["a\t1\nb\t2\nb\t2\n"], "disagree"),
        (["b\t2\na\t1\n"], "not sorted"),
        (["b\t2\n", "a\t1\n"], "not sorted"),
        ([""], "wrote nothing"),
    ],
)
def test_a_wrong_answer_is_caught(bench, parts, complaint):
    target = Target("sort", contestant("howdah", "a\t1\n", "b\t2\n"), ["peer"], 3)
    with pytest.raises(Disqualified, match=complaint):
        list(race(bench, [target], [contestant("peer", *parts)], ordered=True))


@pytest.mark.parametrize(("factor", "met"), [(3, True), (3.1, False)])
def test_the_fastest_rival_decides(bench, factor, met):
    times = {"plain": 1, "mrjob-local": 6, "dask": 8}
    peers = [contestant(name, "b\na\n", seconds=seconds) for name, seconds in times.items()]
    target = Target("job", contestant("howdah", "a\nb\n", seconds=2), ["mrjob", "dask"], factor)
    (result,) = race(bench, [target], peers)
    assert (result.ratio, result.meaning, result.met) == (3, "as fast as mrjob-local", met)


def test_the_chart_shows_the_figures_of_the_page():
    page = "## A\n| | Ratio | Target |\n|-|-|-|\n| `x` | **1.9×** | 3× |\n| y | | |\n\n| z | 2× |"
    assert list(chart.ratios(page)) == [("A", "x", 1.9, 3)]
    assert chart.CHART.read_text() == chart.draw(chart.PAGE.read_text())
