"""A sandbox for the length of a suite, with a `hadoop` command for the peers that need one."""

import os
import shlex
from contextlib import contextmanager
from unittest import mock

from howdah.folders import cache_dir
from howdah_hadoop.sandbox.control import Sandbox

# A client lives for seconds, so the quick compiler suits it best.
_SCRIPT = """#!/bin/sh
case $1 in
  fs) main=org.apache.hadoop.fs.FsShell ;;
  jar) main=org.apache.hadoop.util.RunJar ;;
  version) main=org.apache.hadoop.util.VersionInfo ;;
  *) echo "This hadoop has only fs, jar and version." >&2; exit 2 ;;
esac
shift
exec {java} -XX:TieredStopAtLevel=1 -Djava.io.tmpdir="$TMPDIR" -cp {class_path} "$main" "$@"
"""


class Hadoop:
    def __init__(self, bench, cluster):
        self.cluster = cluster
        self.program = bench.scratch / "hadoop"
        self._bench = bench
        java, class_path = shlex.quote(cluster.java), shlex.quote(cluster.class_path)
        self.program.write_text(_SCRIPT.format(java=java, class_path=class_path))
        self.program.chmod(0o700)

    def fs(self, *args):
        self._bench.time(self.program, "fs", *args)

    def upload(self, path):
        """Copy a file to HDFS, and return its URL."""
        url = f"{self.cluster.hdfs}/tmp/{path.name}"
        self.fs("-put", path, url)
        return url

    def writing_to_hdfs(self, contestant):
        """Give a contestant an HDFS folder as its output, and fetch that once it is timed."""
        url = f"{self.cluster.hdfs}/tmp/output"

        def run(output):
            sample = contestant.run(url)
            self.fs("-get", url, output)
            self.fs("-rm", "-r", url)
            return sample

        return contestant._replace(run=run)


@contextmanager
def sandbox(bench, **options):
    """Yield a running `Hadoop`, which only this benchmark's commands can see by name."""
    jars = cache_dir("jars")
    with mock.patch.dict(os.environ, bench.env, clear=True):
        (cache_dir() / "jars").symlink_to(jars)  # So that they are downloaded only once.
        control = Sandbox()
        try:
            yield Hadoop(bench, control.up(**options))
        finally:
            control.down()
