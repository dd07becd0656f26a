"""Hadoop's job.split and job.splitmetainfo, for map tasks that each read one line of a manifest."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

_FILE_SPLIT = "org.apache.hadoop.mapred.FileSplit"
_MOST_HOSTS = 10


class MapInput(NamedTuple):
    """The line that a map task gets, and the size and hosts of the data that it stands for."""

    line: bytes
    size: int
    hosts: Sequence[str]


def split_files(inputs: Sequence[MapInput], folder: str) -> dict[str, bytes]:
    """Return the content of the three files, by their names in the job's folder."""
    manifest = bytearray()
    splits = bytearray(b"SPL" + struct.pack(">i", 1))
    index = bytearray(b"META-SPL" + variable_length(1) + variable_length(len(inputs)))
    for line, size, hosts in inputs:
        index += variable_length(len(hosts[:_MOST_HOSTS]))
        index += b"".join(map(_text, hosts[:_MOST_HOSTS]))
        index += variable_length(len(splits)) + variable_length(size)
        # A split skips to its first line break, and owns a line that starts at its very end.
        splits += _text(_FILE_SPLIT) + _text(f"{folder}/manifest")
        splits += struct.pack(">qq", len(manifest) + 1, 1)
        manifest += b"\n\n" + line
    files = {"manifest": manifest, "job.split": splits, "job.splitmetainfo": index}
    return {name: bytes(content) for name, content in files.items()}


def variable_length(number: int) -> bytes:
    """Encode a number that is not negative as Hadoop's WritableUtils does."""
    if number < 128:
        return bytes([number])
    digits = number.to_bytes((number.bit_length() + 7) // 8)
    return bytes([0x90 - len(digits)]) + digits


def _text(text: str) -> bytes:
    return variable_length(len(text.encode())) + text.encode()
