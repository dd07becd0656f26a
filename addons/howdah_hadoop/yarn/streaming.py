"""Submits a Hadoop Streaming job: writes its folder in HDFS, and has YARN start its master."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from howdah.errors import HowdahError
from howdah_hadoop.hdfs import Status
from howdah_hadoop.security.credentials import application_credentials
from howdah_hadoop.yarn import master
from howdah_hadoop.yarn.application import Application
from howdah_hadoop.yarn.connection import Connection, run_tag
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.master import Resource
from howdah_hadoop.yarn.settings import PRIORITY, TAGS, job_xml
from howdah_hadoop.yarn.splits import MapInput, split_files
from howdah_mapreduce.engines.engine import PARALLEL_CALLS

_MAPRED = "org.apache.hadoop.mapred"
_STREAMING = "org.apache.hadoop.streaming"
_BYTES = "org.apache.hadoop.io.BytesWritable"

_REQUIRED = {
    "mapreduce.framework.name": "yarn",
    "mapred.input.format.class": f"{_MAPRED}.TextInputFormat",
    "mapred.map.runner.class": f"{_STREAMING}.PipeMapRunner",
    "mapred.mapper.class": f"{_STREAMING}.PipeMapper",
    "mapred.reducer.class": f"{_STREAMING}.PipeReducer",
    "mapred.mapper.new-api": "false",
    "mapred.reducer.new-api": "false",
    "stream.map.input.ignoreKey": "true",
    "stream.non.zero.exit.is.failure": "true",
    # Every property becomes a variable, and the system refuses very long ones.
    "stream.jobconf.truncate.limit": "20000",
    "mapred.output.committer.class": f"{_MAPRED}.FileOutputCommitter",
    # Version 2 can leave a part of a failed attempt's files in the output.
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "mapreduce.fileoutputcommitter.cleanup.skipped": "false",
    "mapreduce.output.fileoutputformat.compress": "false",
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.job.ubertask.enable": "false",  # It would turn retries off.
}

BLOCKS = {
    "stream.map.output.reader.class": f"{_STREAMING}.io.RawBytesOutputReader",
    "stream.reduce.input.writer.class": f"{_STREAMING}.io.RawBytesInputWriter",
    "stream.reduce.output.reader.class": f"{_STREAMING}.io.RawBytesOutputReader",
    "mapreduce.map.output.key.class": _BYTES,
    "mapreduce.map.output.value.class": _BYTES,
    "mapred.partitioner.class": f"{_MAPRED}.lib.BinaryPartitioner",
    "mapreduce.partition.binarypartitioner.left.offset": "0",
    "mapreduce.partition.binarypartitioner.right.offset": "2",
    "mapred.output.format.class": f"{_MAPRED}.lib.NullOutputFormat",
}
"""For tasks that shuffle blocks, and write their own files. Hadoop has nothing to commit."""

LINES = {
    "stream.map.output.reader.class": f"{_STREAMING}.io.KeyOnlyTextOutputReader",
    "mapred.output.format.class": f"{_MAPRED}.TextOutputFormat",
}
"""For map tasks whose standard output becomes their part file."""


class StreamingJob(NamedTuple):
    """A job whose every task runs one shell script."""

    run: str
    name: str
    script: str  # From the container's working folder.
    inputs: Sequence[MapInput]
    reducers: int
    jar: Status
    resources: Sequence[Resource]
    files: Mapping[str, bytes]  # For the containers of this job alone.
    containers: Containers
    preferred: Mapping[str, str]
    required: Mapping[str, str]
    file_systems: Sequence[str] = ()  # The roots of those that tasks use.
    output: str = ""  # For `LINES`.


@contextmanager
def submitted(job: StreamingJob, connection: Connection) -> Iterator[Application]:
    """Submit a job. Whatever happens then, neither it nor its folder outlasts the block."""
    offer = connection.yarn.call("POST", "apps/new-application").json()
    job.containers.check(int(offer["maximum-resource-capability"]["memory"]))
    application = Application(connection.yarn, offer["application-id"])
    with owning(application, connection) as folder:
        connection.hdfs.make_folder(folder, private=True)
        _submit(job, connection, application, folder)
        yield application


@contextmanager
def owning(application: Application, connection: Connection) -> Iterator[str]:
    """Yield an application's folder. After the block, end the one and remove the other."""
    key = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
    node_heartbeat = connection.settings.number(key, 1000) / 1000
    folder = f"{_staging_area(connection)}/{application.job}"
    try:
        yield folder
    finally:
        application.kill(node_heartbeat)
        with suppress(OSError):
            connection.hdfs.remove(folder)


def _submit(
    job: StreamingJob, connection: Connection, application: Application, folder: str
) -> None:
    def put(name: str, content: bytes) -> Resource:
        status = connection.hdfs.publish(f"{folder}/{name}", content)
        return Resource(name, status, is_archive=False, visibility="APPLICATION")

    files = {**job.files, **split_files(job.inputs, folder)}
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        own = [it for it in pool.map(put, files, files.values()) if it.link in job.files]
    framework = list(_framework(connection))
    settings, containers = connection.settings, job.containers
    command = quote(f"/bin/sh {job.script}")
    required = {
        **_REQUIRED,
        **job.required,
        **containers.java_options(len(job.inputs) + job.reducers),
        **master.cache_properties([*framework, *job.resources, *own]),
        "fs.defaultFS": connection.cluster.default_fs,
        "stream.map.streamprocessor": command,
        "stream.reduce.streamprocessor": command,
        "mapreduce.job.dir": folder,
        "mapreduce.job.jar": job.jar.path,
        "mapreduce.job.maps": str(len(job.inputs)),
        "mapreduce.job.reduces": str(job.reducers),
        "mapreduce.job.user.name": connection.cluster.user,
        **({"mapreduce.output.fileoutputformat.outputdir": job.output} if job.output else {}),
        PRIORITY: str(settings.priority),
        TAGS: ",".join([*settings.given.words(TAGS), "howdah", run_tag(job.run)]),
    }
    preferred = {
        "mapreduce.job.name": job.name,
        "mapreduce.job.split.metainfo.maxsize": "-1",  # The default ends at about 100,000 splits.
        **containers.properties(max(size for _, size, _ in job.inputs)),
        **job.preferred,
    }
    properties = settings.merged(preferred, required)
    resources = [put("job.xml", job_xml(properties)), *framework]
    shipped = [job.jar, *(it.status for it in (*resources, *job.resources))]
    used = [folder, *job.file_systems]
    credentials = application_credentials(connection.cluster, connection.yarn.url, shipped, used)
    application.start(
        master.submission(application.id, properties, resources, containers.master_mb, credentials),
        settings.priority,
    )


def _staging_area(connection: Connection) -> str:
    """Return the folder in which the master looks for the marks of a commit."""
    key, hdfs = "yarn.app.mapreduce.am.staging-dir", connection.hdfs
    shared = connection.settings.given.text(key, "/tmp/hadoop-yarn/staging")
    folder = hdfs.absolute(f"{shared}/{hdfs.user}/.staging")
    try:
        hdfs.make_folder(folder, private=True)
    except PermissionError as error:
        raise HowdahError(
            f"Jobs can't be staged in {folder}: {error.strerror}. "
            f"Have that folder made for you, or choose another with {key}."
        ) from None
    return folder


def _framework(connection: Connection) -> Iterator[Resource]:
    """Yield the archive with MapReduce's own jars, if the cluster keeps them in HDFS."""
    if not (text := connection.settings.given.text(master.FRAMEWORK)):
        return
    url = urlsplit(text)
    path = unquote(url.path)
    hdfs = connection.cluster.file_system(url.netloc)
    if url.scheme not in ("", "hdfs") or not (status := hdfs.status(path)):
        raise HowdahError(f"{master.FRAMEWORK} is {text!r}, but HDFS has no such file.")
    is_public, folder = bool(status.permission & 0o004), path
    while is_public and folder.strip("/"):
        above = hdfs.status(folder := posixpath.dirname(folder))
        is_public = bool(above and above.permission & 0o001)
    link = url.fragment or posixpath.basename(path)
    yield Resource(link, status, visibility="PUBLIC" if is_public else "PRIVATE")
