"""A sandbox's folder: its class path, a name for it that YARN can use, and its removal."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from howdah.folders import remove_tree

_ALIAS = "alias"
_LOG4J = """\
log4j.rootLogger=INFO,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d{ISO8601} %p %c{1}: %m%n
"""


def plain_path(folder: Path) -> Path:
    """Return a path to the folder that is safe in a shell: itself, or else a link to it.

    YARN puts paths into scripts unquoted, and on macOS the state folder has a space in its name.
    """
    if re.fullmatch(r"[A-Za-z0-9_./-]+", str(folder)):
        return folder
    alias = Path(tempfile.mkdtemp(prefix="howdah-sandbox-", dir="/tmp"), folder.name)
    (folder / _ALIAS).symlink_to(alias)
    alias.symlink_to(folder)
    return alias


def class_path(folder: Path, lib: str = "lib") -> list[str]:
    return [f"{folder}/conf", f"{folder}/{lib}/*"]


def copy_jars(lib: Path, jars: Sequence[Path]) -> None:
    lib.mkdir()
    # Copies, so that pruning the cache can't break a running sandbox. Names alone may clash.
    for jar in jars:
        shutil.copyfile(jar, lib / f"{jar.stem}-{jar.parent.name[:8]}.jar")


def write_class_path(folder: Path, jars: Sequence[Path]) -> None:
    copy_jars(folder / "lib", jars)
    # The HDFS servers insist on these, but Maven's jars lack them. They hold only static pages.
    for name in ("hdfs", "datanode", "static"):
        (folder / "conf" / "webapps" / name).mkdir(parents=True)
    (folder / "conf" / "log4j.properties").write_text(_LOG4J)


def remove_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # There was no alias, or /tmp has been cleared.
        alias = (folder / _ALIAS).readlink()
        alias.unlink()
        alias.parent.rmdir()
    if folder.exists():
        remove_tree(folder)
