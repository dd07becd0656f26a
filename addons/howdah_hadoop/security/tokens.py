"""Delegation tokens in the file that YARN gives to each container."""

import base64
import io
import os

from howdah.errors import HowdahError

_VARIABLE = "HADOOP_TOKEN_FILE_LOCATION"
_HEADER = b"HDTS\0"
_FIELDS = ("identifier", "password", "kind", "service")


def container_token(alias: str) -> str | None:
    """Return the token that the submitter filed under `alias`, as WebHDFS takes it, or None."""
    if not (path := os.environ.get(_VARIABLE)):
        return None
    try:
        with open(path, "rb") as file:
            return read_tokens(file.read()).get(alias)
    except (OSError, ValueError) as error:
        raise HowdahError(f"Can't read the tokens in ${_VARIABLE}, {path}: {error}") from None


def read_tokens(content: bytes) -> dict[str, str]:
    """Return the tokens in a file by their aliases, each in Hadoop's form for URLs."""
    stream, tokens = io.BytesIO(content), {}
    if stream.read(len(_HEADER)) != _HEADER:
        raise ValueError("it is not in Hadoop's Writable format")
    for _ in range(_number(stream)):
        alias, start = _field(stream).decode(), stream.tell()
        for _ in _FIELDS:
            _field(stream)
        token = content[start : stream.tell()]
        tokens[alias] = base64.urlsafe_b64encode(token).decode().rstrip("=")
    return tokens


def _field(stream: io.BytesIO) -> bytes:
    return _exactly(stream, _number(stream))


def _number(stream: io.BytesIO) -> int:
    """Up to 127 it is one byte. Otherwise that byte counts, down from 0x90, those that follow."""
    first = _exactly(stream, 1)[0]
    if first < 0x80:
        return first
    if not 0x8C <= first < 0x90:
        raise ValueError("it holds an impossible length")
    return int.from_bytes(_exactly(stream, 0x90 - first))


def _exactly(stream: io.BytesIO, size: int) -> bytes:
    if len(content := stream.read(size)) < size:
        raise ValueError("it is cut short")
    return content
