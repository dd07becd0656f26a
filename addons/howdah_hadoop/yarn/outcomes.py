"""Reads what a job's tasks have handed in. Only those of its last phase leave a file."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from io import BufferedReader
from typing import cast

from howdah_hadoop.hdfs import Hdfs
from howdah_hadoop.yarn.diagnosis import task_of
from howdah_hadoop.yarn.node.messages import Outcome
from howdah_hadoop.yarn.store import name_of
from howdah_hadoop.yarn.watch import save_log
from howdah_mapreduce.engines.engine import PARALLEL_CALLS, Context
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.work import Finished, Stage


def collect(context: Context, stage: Stage, maps: int, hdfs: Hdfs, folder: str) -> list[Finished]:
    """Return the attempt that counts for each task, maps first, and keep their logs."""
    done: dict[tuple[str, int], Finished] = {}

    def read(attempt: str) -> None:
        with cast("BufferedReader", hdfs.open(f"{folder}/{attempt}")) as content:
            while content.peek(1):
                outcome: Outcome = pickle.load(content)
                save_log(context, stage, outcome.attempt, outcome.log)
                its_files = f"{stage.attempts}/{outcome.attempt}"
                done[task_of(outcome.attempt)[:2]] = Finished(outcome.result, its_files)

    # An attempt hands in only once all its work is done. Of several, the last one counts.
    names = (name for name in map(name_of, hdfs.statuses(folder)) if name.startswith("attempt_"))
    latest = {task_of(name)[:2]: name for name in sorted(names, key=task_of)}
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        list(pool.map(read, latest.values()))
    tasks = [*(("map", n) for n in range(maps)), *(("reduce", n) for n in range(stage.reducers))]
    if missing := [task for task in tasks if task not in done]:
        raise JobFailed(
            "Task {} {} ended without a result. Job code must not end its process, as "
            "os._exit(0) does.".format(*missing[-1])
        )
    return [done[task] for task in tasks]
