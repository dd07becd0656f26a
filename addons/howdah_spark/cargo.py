"""Ships all that a stage's tasks need: Howdah, the job's modules and packages, and side files."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark import SparkContext

from howdah.lock import Lock
from howdah.packages import Platform
from howdah_mapreduce.engines import archives, nodes
from howdah_mapreduce.engines.archives import Archive
from howdah_mapreduce.engines.engine import Context
from howdah_mapreduce.work import Stage

_shipping = threading.Lock()


def runtime() -> Archive:
    """Return Howdah itself. Spark has executors run the submitter's version of Python."""
    return archives.runtime_archive(Platform.current())


def for_stage(context: Context, stage: Stage, platform: Platform) -> tuple[Lock, list[Archive]]:
    """Return the lock for the executors' platform, and all archives but the runtime."""
    lock, layout = context.runtime.provide(context.lock, platform)
    wanted = archives.job_archives(lock, layout, platform)
    if imports := archives.stage_libraries(context, stage):
        wanted.append(archives.libraries_archive(context.runtime, imports, platform))
    for name, path in stage.side_files.items():
        link = nodes.SIDE_FILE.format(name)
        # A parameter's name need not be fit for a URL, so it stays out of the file's.
        wanted.append(archives.side_archive("side", Path(path))._replace(link=link))
    return lock, wanted


def ship(spark: SparkContext, wanted: Iterable[Archive]) -> dict[str, str]:
    """Have executors unpack the archives that this context lacks. Return all names, by link."""
    # Spark can't forget a file, and new executors fetch them all. So these live as long as it does.
    (folder := Path(spark._temp_dir, "howdah")).mkdir(mode=0o700, exist_ok=True)
    names = {}
    with _shipping:
        for archive in wanted:
            names[archive.link] = name = f"howdah-{archive.name}"
            if not (file := folder / name).exists():
                with TemporaryDirectory(dir=folder) as scratch:
                    shutil.move(archive.build(Path(scratch)), file)
                spark.addArchive(file.as_uri())
    return names
