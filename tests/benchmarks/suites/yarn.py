"""1 GB in HDFS on a sandbox, from submission to finish: medians of 3 rounds.

Howdah runs with its defaults. The peers get two maps and two reducers of 1.5 GiB, which is what
the sandbox runs at once, and a large sort buffer. `streaming` is hand-written Python, which like
mrjob counts words in the mapper. `java` is the standard word count with a combiner, and needs
`javac`. `edit` runs from changed code and 1 KB of local input to a local result, and should take
half the time of mrjob.
"""

import shutil
import sys
import uuid

from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines
from howdah_hadoop.versions.client import streaming_jar
from tests.benchmarks.bench import HERE
from tests.benchmarks.contestants import howdah, mrjob_command
from tests.benchmarks.hadoop import sandbox
from tests.benchmarks.race import Contestant, Target, race

_PEERS = HERE / "peers" / "hadoop"
_TASKS = 2
# For each: the kind of input, Howdah's component, and how much faster than each peer it should be.
_WORKLOADS = {
    "wordcount": ("text", "wordcount/count", {"streaming": 2, "mrjob": 3, "java": 1}),
    "sessions": ("events", "sessions/sessions", {"streaming": 2, "mrjob": 3}),
}


def run(bench):
    if not bench.wants("edit", *_WORKLOADS):
        return
    with sandbox(bench) as hadoop:
        for workload in filter(bench.wants, _WORKLOADS):
            yield from _large(bench, hadoop, workload)
        yield from _edit(bench, hadoop)


def _large(bench, hadoop, workload):
    kind, component, factors = _WORKLOADS[workload]
    path = bench.input(kind, bench.megabytes or 1000)
    url, tuning = hadoop.upload(path), _tuning(path.stat().st_size)
    on_cluster = howdah(bench, component, "-i", url, "--on", hadoop.cluster.component)
    subject = hadoop.writing_to_hdfs(on_cluster)
    peers = [_MAKERS[name](bench, hadoop, workload, url, tuning) for name in factors]
    targets = [Target(workload, subject, [name], factor) for name, factor in factors.items()]
    return race(bench, targets, map(hadoop.writing_to_hdfs, peers))


def _tuning(size):
    settings = {
        "mapreduce.input.fileinputformat.split.minsize": size // _TASKS + 1,
        "mapreduce.job.reduces": _TASKS,
        "mapreduce.map.memory.mb": 1536,
        "mapreduce.reduce.memory.mb": 1536,
        "mapreduce.task.io.sort.mb": 400,
    }
    return [word for key, value in settings.items() for word in ("-D", f"{key}={value}")]


def _streaming_jar():
    return streaming_jar(built_in_lines()[DEFAULT_LINE])


def _streaming(bench, hadoop, workload, url, tuning):
    script = _PEERS / f"{workload}.py"
    command = [
        *(hadoop.program, "jar", _streaming_jar(), *tuning, "-files", script, "-input", url),
        *("-mapper", f"{sys.executable} {script.name} map"),
        *("-reducer", f"{sys.executable} {script.name} reduce"),
    ]
    return Contestant("streaming", lambda output: bench.time(*command, "-output", output))


def _mrjob_command(hadoop, workload, *args):
    programs = ["--hadoop-bin", hadoop.program, "--hadoop-streaming-jar", _streaming_jar()]
    return mrjob_command(workload, "hadoop", *programs, *args)


def _mrjob(bench, hadoop, workload, url, tuning):
    command = _mrjob_command(hadoop, workload, *tuning, url)
    return Contestant("mrjob", lambda output: bench.time(*command, "--output-dir", output))


def _java(bench, hadoop, _workload, url, tuning):
    classes, jar = bench.scratch / "classes", bench.scratch / "wordcount.jar"

    def build():
        options = ["--release", 8, "-proc:none", "-cp", hadoop.cluster.class_path, "-d", classes]
        bench.time("javac", *options, _PEERS / "WordCount.java")
        shutil.move(shutil.make_archive(classes, "zip", classes), jar)

    command = [hadoop.program, "jar", jar, "WordCount", *tuning, url]
    return Contestant("java", lambda output: bench.time(*command, output), warm_up=build)


def _edit(bench, hadoop):
    path = bench.input("text", 0.001)
    unedited = howdah(bench, "wordcount/count", "-i", path, "--on", hadoop.cluster.component)

    def edit_and_run(output):
        with (bench.repository.path / "wordcount" / "job.py").open("a") as code:
            code.write(f"# {uuid.uuid4()}\n")
        bench.repository.commit()
        return unedited.run(output)

    def run_mrjob(output):  # It uploads its script for every run, so an edit changes nothing.
        output.mkdir()
        command = _mrjob_command(hadoop, "wordcount", "-D", "mapreduce.job.maps=1", path)
        return bench.time(*command, stdout=output / "printed")

    target = Target("edit", unedited._replace(run=edit_and_run), ["mrjob"], 2)
    return race(bench, [target], [Contestant("mrjob", run_mrjob)])


_MAKERS = {"streaming": _streaming, "mrjob": _mrjob, "java": _java}
