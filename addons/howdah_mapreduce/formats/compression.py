"""Compressed files, known by their suffix.

The standard library's file classes won't do: some of them ignore whatever follows the last good
stream, and some write nothing for empty content, which other tools take for a cut file.
"""

from __future__ import annotations

import io
import sys
from collections.abc import Generator, Iterator
from importlib import import_module
from typing import Any, BinaryIO, cast

from howdah.errors import unknown
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.base import BLOCK_BYTES

SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}

_CODECS = {suffix: codec for codec, suffix in SUFFIXES.items()}
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_GZIP_FRAMING = 31


def codec_of(name: str) -> str | None:
    """Return the codec that a file's name calls for, if any."""
    return _CODECS.get(name[name.rfind(".") :].lower())


def is_compressed(name: str) -> bool:
    """Say whether a file is compressed, and so can't be split."""
    return codec_of(name) is not None


def libraries(codec_or_file_name: str) -> tuple[str, ...]:
    """Return the packages outside the standard library that a codec or a file needs."""
    is_zstd = "zstd" in (codec_or_file_name, codec_of(codec_or_file_name))
    return ("backports.zstd",) if is_zstd else ()  # The nodes' Python may be older than this one.


def compressing(file: BinaryIO, codec: str) -> BinaryIO:
    """Wrap a file for writing. Closing the wrapper ends the stream, and leaves the file open."""
    return cast(BinaryIO, _Compressing(file, _compressor(codec)))


def contents(file: BinaryIO, name: str) -> Iterator[bytes]:
    """Yield the rest of a file in blocks, decompressed if its name says so."""
    stored = iter(lambda: file.read(BLOCK_BYTES), b"")
    codec = codec_of(name)
    return _decompress(stored, codec) if codec else stored


def _decompress(stored: Iterator[bytes], codec: str) -> Iterator[bytes]:
    data = yield from _stream(next(stored, b""), stored, codec)
    while data or (data := next(stored, b"")):
        if data := data.lstrip(b"\0"):  # Padding, which xz defines and gzip tolerates.
            data = yield from _stream(data, stored, codec)


def _stream(data: bytes, stored: Iterator[bytes], codec: str) -> Generator[bytes, None, bytes]:
    """Yield one stream's content, a bounded block at a time, and return what follows it."""
    decompressor, fault = _decompressor(codec)
    while True:
        try:
            block = decompressor.decompress(data, BLOCK_BYTES)
        except fault as error:
            raise DataError(
                f"The file is corrupt, or not all of it is {codec} data ({error}). Fetch it again, "
                f"or take {SUFFIXES[codec]} off its name if it is not compressed."
            ) from None
        if block:
            yield block
        if decompressor.eof:
            return bytes(decompressor.unused_data)
        # zlib hands back the input that it has not used. The others keep it.
        data = getattr(decompressor, "unconsumed_tail", b"")
        if not (block or data or (data := next(stored, b""))):
            raise DataError(f"The {codec} data is cut short. Fetch or write the file again.")


def _decompressor(codec: str) -> tuple[Any, type[Exception]]:
    """Return a decompressor for one stream, and what it raises on bad data."""
    if codec == "gzip":
        import zlib

        return zlib.decompressobj(_GZIP_FRAMING), zlib.error
    if codec == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    if codec == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError
    zstd = import_module(_ZSTD)
    return zstd.ZstdDecompressor(), zstd.ZstdError


def _compressor(codec: str) -> Any:
    if codec == "gzip":
        return import_module("zlib").compressobj(wbits=_GZIP_FRAMING)
    if codec == "bzip2":
        return import_module("bz2").BZ2Compressor()
    if codec == "xz":
        return import_module("lzma").LZMACompressor()
    if codec == "zstd":
        zstd = import_module(_ZSTD)
        return zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
    raise unknown("compression", codec, SUFFIXES)


class _Compressing(io.BufferedIOBase):
    def __init__(self, file: BinaryIO, compressor: Any) -> None:
        self._file = file
        self._compressor = compressor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(self._compressor.compress(data))
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.write(self._compressor.flush())

    def __del__(self) -> None:
        """Leave an abandoned stream unfinished, so that it can't pass for a whole one."""
