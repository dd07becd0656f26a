"""The rules for module names and component ids."""

import keyword
import sys

from howdah.errors import HowdahError

# Import names of Howdah's libraries and of theirs. It is a fixed list, so that a name is good or
# bad on every machine, whichever extras are installed there.
_LIBRARIES = frozenset(
    """backports certifi charset_normalizer click docopt filelock git gitdb hdfs idna
    importlib_metadata markdown_it mdurl msgspec packaging platformdirs pluggy pyarrow pygments
    psutil pytest requests rich six smmap typing_extensions urllib3 uv zipp
    happybase thriftpy2 pyspark py4j""".split()  # noqa: SIM905
)


def is_howdah(package: str) -> bool:
    """Tell whether a top-level package is Howdah or, by its name, an add-on."""
    return package == "howdah" or package.startswith("howdah_")


def check_module_name(name: str) -> None:
    """Refuse a name that can't be imported, or that would hide something else."""
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name) or name[:2] == "__":
        fault = "can't be imported in Python (use letters, digits and _, and no keyword)"
    elif name in sys.stdlib_module_names or name == "test":
        fault = "would hide a part of Python's standard library"
    elif is_howdah(name) or name in _LIBRARIES:
        fault = "would hide Howdah or one of its libraries"
    else:
        return
    raise HowdahError(f"The module name {name!r} {fault}. Give its folder another name.")


def check_component_name(name: str, where: str) -> None:
    """Refuse a name that would not work in an id or as a folder."""
    if not name.replace("-", "").replace("_", "").isalnum():
        raise HowdahError(
            f"{where}: the component name {name!r} may hold only letters, digits, - and _."
        )
