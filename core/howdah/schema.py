"""Reading users' TOML into typed structures, with errors that name the file and the key."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from howdah.errors import HowdahError, unknown

MAX_TOML_BYTES = 1 << 20

_Struct = TypeVar("_Struct", bound=msgspec.Struct)


def read_toml(content: bytes, where: str) -> dict[str, Any]:
    """Parse a manifest or a home."""
    if len(content) > MAX_TOML_BYTES:
        raise HowdahError(f"{where} is over the limit of 1 MiB. Keep data in a file of its own.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise HowdahError(f"{where} is not UTF-8 ({error}). Save it as UTF-8.") from None
    except ValueError as error:
        raise HowdahError(
            f"{where} is not valid TOML: {error}.{_look_alike(content, error)}"
        ) from None
    except RecursionError:
        raise HowdahError(f"{where} is nested too deeply. Flatten its values.") from None


def _look_alike(content: bytes, error: ValueError) -> str:
    """Name a pasted character that passes for a space or a quote. The line may hold a secret."""
    import unicodedata

    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    line = content.decode("utf-8-sig").replace("\r\n", "\n").split("\n")[int(place[1]) - 1]
    character = line[int(place[2]) - 1 :][:1]
    if character == "\r":
        return " Save it with LF or CRLF line ends."
    if character.isascii():
        return ""
    return f" Replace the {unicodedata.name(character, 'character')} there."


def convert(table: Mapping[str, Any], schema: type[_Struct], where: str) -> _Struct:
    """Check a table's keys and types against a schema."""
    for key in table:
        if key not in schema.__struct_encode_fields__:
            raise unknown("key", key, schema.__struct_encode_fields__, where)
    try:
        return msgspec.convert(table, schema)
    except msgspec.ValidationError as error:
        detail = re.sub(r" - at `\$\.(.*)`", r" for `\1`", str(error))
        detail = detail.replace("Object missing required field", "Add the missing key")
        raise HowdahError(f"{where}: {detail.replace('`object`', '`table`')}.") from None
