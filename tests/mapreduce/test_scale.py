"""Nothing that the submitter holds, writes or asks for grows with maps times reducers."""

import io
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest

from howdah_hadoop.yarn import outcomes
from howdah_hadoop.yarn.node.messages import Outcome
from howdah_mapreduce.local.blocks import BlockWriter, Shuffle
from howdah_mapreduce.options import Options
from howdah_mapreduce.planning.inputs import InputFile
from howdah_mapreduce.planning.splits import Source, plan_splits
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.storage.filesystem import Entry, Extent
from howdah_mapreduce.work import Stage, TaskResult

BLOCK = 128 << 20


def plan(sizes):
    """Return the splits of files of these sizes, and the files whose hosts were asked for."""
    asked = []

    def extents(entry):
        asked.append(entry)
        return [Extent(at, at + BLOCK, ["host"]) for at in range(0, entry.size, BLOCK)]

    files = [InputFile(f"{n}", Entry(f"/{n}", False, size, 0)) for n, size in enumerate(sizes)]
    systems = Files(lambda path: SimpleNamespace(extents=extents))
    context = SimpleNamespace(options=Options(split_size=BLOCK), files=systems)
    return plan_splits({"map": Source(files)}, SimpleNamespace(context=context)), asked


def test_one_file_is_located_once_however_many_splits_it_has():
    splits, asked = plan([10_000 * BLOCK])
    assert (len(splits), len(asked)) == (10_000, 1)


@pytest.mark.parametrize(("size", "located"), [(1 << 20, 200), (BLOCK, 2000)])
def test_of_many_files_only_the_largest_are_located(size, located):
    _, asked = plan([size] * 10_000 + [2 * BLOCK])
    assert (len(asked), asked[-1].size) == (located, 2 * BLOCK)


def test_a_local_map_costs_only_the_reducers_that_it_has_blocks_for():
    shuffle, maps, reducers = Shuffle("shuffle"), 50, 200
    shuffle.create(reducers)
    for number in reversed(range(maps)):
        with open(shuffle.blocks(number), "wb") as file:
            writer = BlockWriter(file, number, 2)
            writer.emit(number % 4, b"%2d" % number)
        shuffle.add(writer.places)

    assert sum(path.stat().st_size for path in Path("shuffle").iterdir()) == maps * (2 + 24)
    blocks = sorted((number % 4, b"%2d" % number) for number in range(maps))
    assert [*shuffle.read(0), *shuffle.read(1)] == blocks
    for number in range(maps):
        Path(shuffle.blocks(number)).unlink()
    assert not [block for reducer in range(2, reducers) for block in shuffle.read(reducer)]


def test_on_yarn_one_file_for_each_reducer_has_all_results():
    maps, reducers, opened = 1000, 3, []

    def outcome(kind, number, tries=0):
        result = TaskResult(f"{kind}{number}.{tries}", [], b"", {}, 0, 0, 0)
        return pickle.dumps(Outcome(f"attempt_1_1_{kind}_{number:06}_{tries}", result, b""))

    files = {
        f"/attempt_1_1_r_{n:06}_{tries}": b"".join(
            [*(outcome("m", number) for number in range(n, maps, reducers)), outcome("r", n, tries)]
        )
        for n, tries in [(0, 0), (1, 10), (1, 2), (2, 0)]
    }
    hdfs = SimpleNamespace(
        statuses=lambda folder: [SimpleNamespace(path=it) for it in ["/.draft", *files]],
        open=lambda path: opened.append(path) or io.BufferedReader(io.BytesIO(files[path])),
    )
    stage = Stage("run", 0, {}, None, "/out", 0, reducers=reducers)

    done = outcomes.collect(None, stage, maps, hdfs, "")

    expected = [*(f"m{number}.0" for number in range(maps)), "r0.0", "r1.10", "r2.0"]
    assert [result.task for result, _ in done] == expected
    assert len(opened) == reducers
