"""For the suite `plan`: submits a word count, and prints what that cost up to its first task."""

import json
import os
import resource
import sys
import time
from unittest import mock

from howdah import Runtime
from howdah_mapreduce import submit
from howdah_mapreduce.engines.engine import Killed
from howdah_mapreduce.submitter.driver import Driver


def main(repository, on, input, split_size, reducers, audit, path):
    os.environ["PATH"] = path
    facts, started = {}, time.perf_counter()

    def measured(run):
        def run_until_first_report(stage, splits, report):
            def note(progress):
                facts.update(
                    seconds=time.perf_counter() - started,
                    peak_mib=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
                    audited=audit and os.path.getsize(audit),
                    splits=len(splits),
                    reducers=stage.reducers,
                )
                raise Killed

            return run(stage, splits, note)

        return run_until_first_report

    def driver(engine, *arguments):
        engine.run = measured(engine.run)
        return Driver(engine, *arguments)

    options = {"on": on or None, "split_size": int(split_size), "reducers": int(reducers)}
    with mock.patch("howdah_mapreduce.submitter.submission.Driver", driver):
        runtime = Runtime(repository, "main")
        run = submit("wordcount/count", input, output="planned", runtime=runtime, **options)
        if failure := run.poll(None).failure:
            sys.exit(failure)
    print(json.dumps(facts))


if __name__ == "__main__":
    main(*sys.argv[1:])
