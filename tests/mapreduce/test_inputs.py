"""Finding input files, and cutting them into splits."""

import os
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError
from howdah_mapreduce.options import Options
from howdah_mapreduce.planning.inputs import InputFile, assign, find_files
from howdah_mapreduce.planning.splits import Source, plan_splits
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.storage.filesystem import Entry, Extent
from howdah_mapreduce.storage.localfs import LocalFileSystem
from tests.support import write


def names(*patterns):
    return [file.name for file in find_files(Files(lambda path: LocalFileSystem()), patterns)]


@pytest.fixture
def _tree():
    paths = ["a.txt", "g[1]", "g1", "dt=1/b.txt", "dt=1/x/c.txt", "_tmp/d.txt", ".e.txt"]
    write("in", dict.fromkeys(paths, "text"))


@pytest.mark.usefixtures("_tree")
@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["in"], ["in/a.txt", "in/dt=1/b.txt", "in/dt=1/x/c.txt", "in/g1", "in/g[1]"]),
        (["in/*.txt", "./in/a.txt"], ["in/a.txt"]),
        (["in/g[1]"], ["in/g[1]"]),
        (["in/g[0-9]"], ["in/g1"]),
        (["*/dt=*/"], ["in/dt=1/b.txt", "in/dt=1/x/c.txt"]),
        (["in/**/*.txt"], ["in/a.txt", "in/dt=1/b.txt", "in/dt=1/x/c.txt"]),
        (["in/_tmp", "in/.e.txt"], ["in/_tmp/d.txt", "in/.e.txt"]),
    ],
)
def test_patterns(patterns, expected):
    assert names(*patterns) == expected


def test_links_neither_repeat_nor_loop():
    write("in", {"a": "text"})
    os.symlink("a", "in/b")
    os.symlink(".", "in/self")

    assert names("in", "in/**") == ["in/a"]


def test_what_is_no_file_is_refused():
    write(".", {"hidden/_SUCCESS": ""})
    os.mkfifo("pipe")
    os.mkdir("links")
    os.symlink("gone", "links/dangling")

    for pattern in ["absent", "*.none", "hidden", ""]:
        with pytest.raises(HowdahError, match="matches no file"):
            names(pattern)
    for pattern in ["pipe", "links"]:
        with pytest.raises(HowdahError, match="a pipe, a device or a broken link"):
            names(pattern)


def test_only_declared_names_name_an_input():
    assert assign(["dt=2024/", "a=x=y"], ["", "a"]) == {"": ["dt=2024/"], "a": ["x=y"]}
    with pytest.raises(HowdahError, match="Did you mean 'orders'"):
        assign(["order=x"], ["orders"])
    with pytest.raises(HowdahError, match="-i b=PATH"):
        assign(["a=x"], ["a", "b"])


class Blocks:
    """Describes files as stored in blocks of 1 MiB, on three hosts in turn."""

    def extents(self, entry):
        starts = range(0, entry.size, 1 << 20)
        return [Extent(s, min(s + (1 << 20), entry.size), [f"h{(s >> 20) % 3}"]) for s in starts]


def splits_of(sizes, system, slots=2, size=None):
    files = [InputFile(name, Entry(f"/{name}", False, n, 0)) for name, n in sizes.items()]
    context = SimpleNamespace(options=Options(split_size=size), files=Files(lambda path: system))
    engine = SimpleNamespace(context=context, slots=slots, split_bytes=(1 << 20, 256 << 20))
    return plan_splits({"map": Source(files)}, engine)


@given(
    st.dictionaries(st.sampled_from(["a", "b", "c.gz", "d"]), st.integers(0, 5 << 20), min_size=1),
    st.sampled_from([LocalFileSystem(), Blocks()]),
    st.integers(1, 5),
    st.none() | st.integers(100_000, 3_000_000),
)
def test_splits_cover_each_byte_once(sizes, system, slots, size):
    ranges = [part for split in splits_of(sizes, system, slots, size) for part in split.ranges]

    for name, total in sizes.items():
        edges = sorted((part.start, part.end) for part in ranges if part.name == name)
        assert [start for start, _ in edges] == [0, *(end for _, end in edges[:-1])]
        assert edges[-1][1] == total
        assert len(edges) == 1 or not name.endswith(".gz")


def test_splits_are_even_and_small_files_are_packed():
    large = splits_of({"a": 1000 << 20}, LocalFileSystem())
    small = splits_of({f"f{n}": 1000 for n in range(10_000)}, LocalFileSystem())

    assert [round(split.size / (250 << 20), 2) for split in large] == [1] * 4
    assert [round(len(split.ranges), -2) for split in small] == [5000, 5000]


def test_a_split_keeps_to_one_host():
    for split in splits_of({"a": 12 << 20}, Blocks()):
        assert split.hosts == [f"h{(split.ranges[0].start >> 20) % 3}"]
