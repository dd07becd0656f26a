import bz2
import gzip
import lzma
import random
import sys

import pytest

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats import whole
from howdah_mapreduce.formats.compression import SUFFIXES, compressing, is_compressed, libraries
from howdah_mapreduce.formats.csv import CsvInput
from howdah_mapreduce.formats.text import BytesInput, TextInput
from howdah_mapreduce.formats.whole import FileInput
from tests.mapreduce.formats.support import WriteOnly, batches, read, read_leniently

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LIBRARIES = {"gzip": gzip, "bzip2": bz2, "xz": lzma, "zstd": zstd}


@pytest.fixture(params=SUFFIXES)
def codec(request):
    return request.param


@pytest.fixture
def pack(codec):
    return LIBRARIES[codec].compress


@pytest.fixture
def name(codec):
    return "input" + SUFFIXES[codec]


@pytest.mark.parametrize("block", [None, 1])
def test_every_member_is_read_once(pack, name, block):
    data = pack(b"a\nb") + pack(b"") + pack(b"c\r") + bytes(4) + pack(b"\nd")
    assert read(TextInput(), data, [5, 20], name=name, block=block) == ["a", "bc", "d"]


def test_much_content_comes_in_small_batches(pack, name):
    data = pack(b"0123456789\n" * 30_000)
    found = list(batches(BytesInput(), data, name=name))
    assert sum(len(batch.records) for batch in found) == 30_000
    assert max(len(batch.records) for batch in found) < 7000
    assert sum(batch.size for batch in found) == len(data)


def test_a_cut_stream_is_refused(pack, name):
    data = pack(b"one\ntwo\n")
    for size in range(len(data)):
        with pytest.raises(DataError, match="cut short"):
            read_leniently(TextInput(), data[:size], name=name)


@pytest.mark.parametrize("tail", [b"x", b"some trailing garbage"])
def test_trailing_garbage_is_refused(pack, name, tail):
    with pytest.raises(DataError):
        read_leniently(TextInput(), pack(b"one\n") + tail, name=name)


def test_corruption_in_our_own_output_is_noticed(codec, name):
    file = WriteOnly()
    with compressing(file, codec) as stream:
        stream.write(random.Random(1).randbytes(1000))
    with pytest.raises(DataError, match="corrupt"):
        read(FileInput(), file.data[:500] + b"??" + file.data[502:], name=name)


@pytest.mark.parametrize("format", [TextInput, BytesInput, CsvInput])
def test_compressed_bytes_under_a_plain_name_are_named(format, pack, codec):
    with pytest.raises(DataError, match=f"compressed with {codec}"):
        read_leniently(format(), pack(b"a\n"))


@pytest.mark.parametrize("content", [b"", b"a\n" * 1000])
def test_output_is_read_by_the_usual_library(codec, content):
    file = WriteOnly()
    with compressing(file, codec) as stream:
        stream.write(content)
    assert file.data
    assert not file.closed
    assert LIBRARIES[codec].decompress(file.data) == content


def test_names():
    assert [is_compressed(name) for name in ("a.GZ", "a.gz/b", "gz")] == [True, False, False]
    assert libraries("zstd") == libraries("a.zst") == ("backports.zstd",)
    assert libraries("gzip") == libraries("a.txt") == ()


def test_a_whole_file_is_one_record(pack, name):
    assert read(FileInput(), b"\xff\r\n\0", [1, 2]) == [b"\xff\r\n\0"]
    assert read(FileInput(), b"") == [b""]
    assert read(FileInput(), pack(b"a\nb"), [3], name=name) == [b"a\nb"]


def test_a_whole_file_is_limited_once_unpacked(pack, name, monkeypatch):
    monkeypatch.setattr(whole, "MAX_RECORD_BYTES", 500)
    with pytest.raises(DataError, match="limit"):
        read(FileInput(), pack(bytes(501)), name=name)
