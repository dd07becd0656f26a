"""What every file system must do. Subclass it, with the fixtures `fs` and `root`."""

import errno
import io
import os
import pickle
import random
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ODD_NAMES = [
    "a b",
    " edges ",
    "a,b",
    'it\'s "quoted"',
    "100%",
    "%41%2F%20",
    "a+b",
    "a;b=c",
    "a#b",
    "#LATEST",
    "a?op=DELETE&b",
    "g[1]{x}*",
    "back\\slash",
    "dt=2024",
    "naïve 象 🐘",
]
DATA = random.Random(1).randbytes(3_000_000)


class FileSystemContract:
    """`root` is the absolute path of an empty folder on `fs`."""

    def test_a_path_has_one_spelling(self, fs, root):
        assert fs.absolute(root) == root
        assert fs.absolute(f"{root}//a/./b/../c/") == f"{root}/a/c"

    def test_stat(self, fs, root):
        fs.write(f"{root}/a/b/file", b"hello")
        file, folder = fs.stat(f"{root}/a/b/file"), fs.stat(f"{root}/a")
        assert (file.path, file.is_folder, file.size) == (f"{root}/a/b/file", False, 5)
        assert abs(file.modified - time.time()) < 3600
        assert (folder.path, folder.is_folder) == (f"{root}/a", True)
        assert fs.stat(f"{root}/missing") is None
        assert fs.stat(f"{root}/a/b/file/below") is None

    def test_children_come_in_name_order(self, fs, root):
        assert fs.children(root) == []
        for name in ["b", "é", "_c", "B", ".d"]:
            fs.write(f"{root}/{name}", name.encode())
        fs.make_folder(f"{root}/a/deeper")
        names = [".d", "B", "_c", "a", "b", "é"]
        assert fs.children(root) == [fs.stat(f"{root}/{name}") for name in names]

    @pytest.mark.parametrize("name", ODD_NAMES)
    def test_odd_names(self, fs, root, name):
        first, second = f"{root}/{name}/{name}", f"{root}/{name}/{name}{name}"
        fs.write(first, b"content")
        fs.rename(first, second)
        assert [entry.path for entry in fs.children(root)] == [f"{root}/{name}"]
        assert [entry.path for entry in fs.children(f"{root}/{name}")] == [second]
        assert read(fs, second) == b"content"
        fs.remove(f"{root}/{name}")
        assert fs.children(root) == []

    @pytest.mark.parametrize("content", [b"", b"\0\r\n\xff", DATA], ids=["empty", "odd", "large"])
    def test_write_replaces(self, fs, root, content):
        fs.write(f"{root}/file", b"what was there before")
        fs.write(f"{root}/file", content)
        assert read(fs, f"{root}/file") == content
        assert len(fs.children(root)) == 1

    def test_write_takes_a_stream_from_where_it_stands(self, fs, root):
        stream = io.BytesIO(DATA)
        stream.seek(10)
        fs.write(f"{root}/file", stream)
        assert read(fs, f"{root}/file") == DATA[10:]

    def test_write_takes_a_pipe(self, fs, root):
        output, input = os.pipe()
        os.write(input, b"piped")
        os.close(input)
        with open(output, "rb") as stream:
            fs.write(f"{root}/file", stream)
        assert read(fs, f"{root}/file") == b"piped"

    def test_reading_matches_a_file_in_memory(self, fs, root):
        fs.write(f"{root}/file", DATA)
        sizes = st.sampled_from([0, 1, 100, 70_000, 1_500_000])
        step = st.one_of(
            st.tuples(st.just("seek"), st.integers(0, len(DATA) + 10)),
            st.tuples(st.just("seek"), sizes, st.just(os.SEEK_CUR)),
            st.tuples(st.just("seek"), sizes.map(int.__neg__), st.just(os.SEEK_END)),
            st.tuples(st.just("read"), sizes | st.just(-1)),
            st.tuples(st.just("readline")),
        )

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(st.lists(step, min_size=3, max_size=10))
        def check(steps):
            model = io.BytesIO(DATA)
            with fs.open(f"{root}/file") as file:
                for method, *args in [*steps, ("read", 10)]:
                    assert getattr(file, method)(*args) == getattr(model, method)(*args)
                    assert file.tell() == model.tell()

        check()

    def test_extents_cover_the_file_if_there_are_any(self, fs, root):
        fs.write(f"{root}/file", DATA)
        fs.write(f"{root}/empty", b"")
        extents = fs.extents(fs.stat(f"{root}/file"))
        edges = [0, *(extent.end for extent in extents)]
        assert [extent.start for extent in extents] == edges[:-1]
        assert edges[-1] in (0, len(DATA))
        assert fs.extents(fs.stat(f"{root}/empty")) == []

    def test_faults_are_of_the_fitting_kind_and_name_the_path(self, fs, root):
        fs.write(f"{root}/folder/file", b"x")
        for kind, action, name in [
            (FileNotFoundError, fs.open, "missing"),
            (FileNotFoundError, fs.children, "missing"),
            (IsADirectoryError, fs.open, "folder"),
            (IsADirectoryError, lambda path: fs.write(path, b"y"), "folder"),
            (NotADirectoryError, fs.children, "folder/file"),
            (FileExistsError, fs.make_folder, "folder/file"),
            (NotADirectoryError, fs.make_folder, "folder/file/below"),
        ]:
            with pytest.raises(kind) as caught:
                action(f"{root}/{name}")
            assert f"{root}/{name}" in str(caught.value)
        assert [entry.path for entry in fs.children(root)] == [f"{root}/folder"]

    @pytest.mark.parametrize("private", [False, True])
    def test_making_a_folder_again_keeps_its_files(self, fs, root, private):
        fs.make_folder(f"{root}/a/b", private)
        fs.write(f"{root}/a/b/file", b"x")
        fs.make_folder(f"{root}/a/b", private)
        assert read(fs, f"{root}/a/b/file") == b"x"

    def test_rename_replaces_a_file(self, fs, root):
        fs.write(f"{root}/new", b"new")
        fs.write(f"{root}/old", b"old")
        fs.rename(f"{root}/new", f"{root}/old")
        fs.rename(f"{root}/old", f"{root}/old")
        assert (fs.stat(f"{root}/new"), read(fs, f"{root}/old")) == (None, b"new")

    def test_rename_replaces_an_empty_folder_and_does_not_move_into_it(self, fs, root):
        fs.write(f"{root}/source/file", b"x")
        fs.make_folder(f"{root}/target")
        fs.rename(f"{root}/source", f"{root}/target")
        assert [entry.path for entry in fs.children(f"{root}/target")] == [f"{root}/target/file"]

    @pytest.mark.parametrize(
        ("source", "target", "codes"),
        [
            ("a", "b", {errno.ENOTEMPTY, errno.EEXIST}),
            ("a/file", "empty", {errno.EISDIR}),
            ("a", "b/file", {errno.ENOTDIR}),
            ("missing", "b/file", {errno.ENOENT}),
            ("a", "missing/a", {errno.ENOENT}),
            ("a", "a/inside", {errno.EINVAL}),
        ],
    )
    def test_a_refused_rename_changes_nothing(self, fs, root, source, target, codes):
        fs.write(f"{root}/a/file", b"a")
        fs.write(f"{root}/b/file", b"b")
        fs.make_folder(f"{root}/empty")
        with pytest.raises(OSError) as caught:
            fs.rename(f"{root}/{source}", f"{root}/{target}")
        assert caught.value.errno in codes
        assert f"{root}/{source}" in str(caught.value)
        assert (read(fs, f"{root}/a/file"), read(fs, f"{root}/b/file")) == (b"a", b"b")
        assert [len(fs.children(entry.path)) for entry in fs.children(root)] == [1, 1, 0]

    def test_remove(self, fs, root):
        for name in ["file", "kept", "folder/deep/file"]:
            fs.write(f"{root}/{name}", b"x")
        for name in ["file", "folder", "missing", "missing/below"]:
            fs.remove(f"{root}/{name}")
        assert [entry.path for entry in fs.children(root)] == [f"{root}/kept"]

    def test_it_travels_by_pickle_after_use(self, fs, root):
        fs.write(f"{root}/file", b"x")
        assert read(pickle.loads(pickle.dumps(fs)), f"{root}/file") == b"x"


def read(fs, path):
    with fs.open(path) as file:
        return file.read()
