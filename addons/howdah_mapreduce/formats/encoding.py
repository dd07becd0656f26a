"""Which encodings can be split at line ends, and what to say of bytes that are not text."""

from __future__ import annotations

import codecs
from collections.abc import Iterator

from howdah.errors import HowdahError
from howdah_mapreduce.errors import DataError

UTF8 = "utf-8"

_STATEFUL = ("utf-7", "iso2022", "hz", "unicode-escape", "raw-unicode-escape", "idna", "punycode")
_PACKED = "The file is compressed with {0}, but is not named *.{1}. Rename it."
_BINARY = {
    b"\x1f\x8b\x08": _PACKED.format("gzip", "gz"),
    **{b"BZh%d1AY&SY" % level: _PACKED.format("bzip2", "bz2") for level in range(1, 10)},
    b"\xfd7zXZ\0": _PACKED.format("xz", "xz"),
    b"\x28\xb5\x2f\xfd": _PACKED.format("zstd", "zst"),
    b"PK\x03\x04": "The file is a zip archive or a workbook. Unpack it, or save it as CSV.",
    b"PAR1\x15": 'The file is Parquet. Set input_format = "parquet".',
}
_MARKS = {
    codecs.BOM_UTF8: UTF8,
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SIGNATURES = (*_BINARY, *_MARKS)


def canonical(encoding: str | None) -> str:
    """Return Python's name for a text encoding."""
    if encoding is None:
        return UTF8
    try:
        "\n".encode(encoding)
    except (LookupError, ValueError):
        raise HowdahError(
            f"Unknown encoding {encoding!r}. Give --encoding a name such as cp1252 or utf-16."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def is_splittable(encoding: str) -> bool:
    """Say whether lines can be found in the bytes, and then decoded one by one."""
    return not encoding.startswith(_STATEFUL) and "\r\n".encode(encoding) == b"\r\n"


def check_start(data: bytes, encoding: str | None) -> None:
    """Refuse a file whose first bytes show that it is not lines, or not in this encoding."""
    if not data.startswith(_SIGNATURES):
        return
    for signature, message in _BINARY.items():
        if data.startswith(signature):
            raise DataError(message)
    marked = next(name for mark, name in _MARKS.items() if data.startswith(mark))
    if encoding and not encoding.startswith(marked):
        raise DataError(
            f"The file starts with a {marked.upper()} byte order mark, but is being read as "
            f"{encoding}. Run with --encoding {marked}."
        )


def as_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Transcode a stream. What is undecodable stays so, which spoils only its own line."""
    codecs.register_error("howdah.spoil", _spoil)
    decode = codecs.getincrementaldecoder(encoding)("howdah.spoil").decode
    try:
        for chunk in chunks:
            yield decode(chunk).encode(UTF8, "surrogatepass")
        yield decode(b"", True).encode(UTF8, "surrogatepass")
    except UnicodeError as error:
        raise DataError(
            f"The file can't be read as {encoding}: {error}. Give --encoding its exact "
            "encoding, such as utf-16-le."
        ) from None


def _spoil(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udfff", error.end
