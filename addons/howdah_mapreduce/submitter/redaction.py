"""Keeps credentials out of a run's record."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "[hidden]"

# Narrower than for a cluster's properties, since a job's parameter `key` is seldom a secret.
_CREDENTIAL = (
    r"secret|passw|passphrase|credential|token$|(^|_)(pass|pwd)$"
    r"|(access|account|api|encryption|master|private|session)_?key"
)


def without_credentials(value: Any, name: str = "") -> Any:
    """Return plain data without the text that, by its name or its look, is a password or a key."""
    if isinstance(value, Mapping):
        return {key: without_credentials(item, key.lower()) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_credentials(item, name) for item in value]
    if not isinstance(value, str) or not value or value.startswith(("env:", "file:")):
        return value
    if re.search(_CREDENTIAL, name):
        return HIDDEN
    if "=" in value or "@" in value:  # Most runs have no such text, and are spared the patterns.
        from howdah_mapreduce.sensitive import SECRET_VALUE

        return SECRET_VALUE.sub(HIDDEN, value)
    return value


def safe_properties(given: Mapping[str, str]) -> dict[str, str]:
    """Return a cluster's properties without credentials, which have many more names there."""
    if not given:
        return {}
    from howdah_mapreduce.sensitive import SECRET_NAME

    return {
        **without_credentials(given),
        **{key: HIDDEN for key in given if SECRET_NAME.search(key)},
    }
