"""Work out the server jars of a Hadoop release. This alone needs Maven, once for each line."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from howdah.errors import HowdahError
from howdah_hadoop.versions.line import Jars

# Each is named, because Hadoop's POMs give most links between them the scope `provided`.
_SERVERS = (
    "hadoop-common",
    "hadoop-hdfs",
    "hadoop-hdfs-client",
    "hadoop-yarn-server-resourcemanager",
    "hadoop-yarn-server-nodemanager",
    "hadoop-yarn-server-timelineservice",
    "hadoop-yarn-client",
    "hadoop-mapreduce-client-core",
    "hadoop-mapreduce-client-jobclient",
    "hadoop-mapreduce-client-app",
    "hadoop-mapreduce-client-shuffle",
    "hadoop-mapreduce-client-hs",
)
_LISTED = re.compile(
    r"^\s+([^:\s]+):([^:]+):jar:(?:([^:]+):)?([^:]+):(?:compile|runtime):(.+?\.jar)", re.MULTILINE
)
# Some releases pull in these beside reload4j, which holds the same classes.
_REPLACED_BY_RELOAD4J = {"log4j", "slf4j-log4j12"}


def resolve_servers(version: str) -> Jars:
    listed = _LISTED.findall(_list_dependencies(version))
    if any(artifact == "reload4j" for _, artifact, *_ in listed):
        listed = [row for row in listed if row[1] not in _REPLACED_BY_RELOAD4J]
    return {
        ":".join(filter(None, (group, artifact, release, classifier))): _sha256(Path(path))
        for group, artifact, classifier, release, path in sorted(listed)
    }


def _list_dependencies(version: str) -> str:
    maven = shutil.which("mvn")
    if not maven:
        raise HowdahError("Listing the server jars needs Maven. Put `mvn` on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(_pom(version))
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=out"]
        command = [maven, "--batch-mode", "--quiet", "dependency:list", *options]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            cause = (done.stdout + done.stderr).strip().partition("\n")[0]
            cause = re.sub(r"//[^/\s]*@", "//", cause)
            raise HowdahError(f"Maven can't resolve the servers of Hadoop {version}: {cause}")
        return Path(folder, "out").read_text()


def _pom(version: str) -> str:
    from xml.sax.saxutils import escape

    dependencies = "".join(
        f"<dependency><groupId>org.apache.hadoop</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{escape(version)}</version></dependency>"
        for artifact in _SERVERS
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>howdah</groupId>"
        "<artifactId>sandbox</artifactId><version>1</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
