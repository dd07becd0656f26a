"""The request that starts MapReduce's application master, as Hadoop's own client would make it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from howdah_hadoop.hdfs import Status
from howdah_hadoop.sitefiles import Configuration
from howdah_hadoop.yarn.settings import PRIORITY, QUEUE, TAGS

FRAMEWORK = "mapreduce.application.framework.path"

_AM = "yarn.app.mapreduce.am"
_YARN_CLASS_PATH = [
    "$HADOOP_CONF_DIR",
    *(
        f"$HADOOP_{part.upper()}_HOME/share/hadoop/{part}/{jars}"
        for part in ("common", "hdfs", "yarn")
        for jars in ("*", "lib/*")
    ),
]
_MAPREDUCE_CLASS_PATH = [f"$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/{j}" for j in ("*", "lib/*")]
_RIGHTS = ("view", "modify")
_NEXT_VARIABLE = re.compile(r",\s*(?=[A-Za-z_]\w*=)")


class Resource(NamedTuple):
    """A file in HDFS that YARN puts in a container's working folder."""

    link: str
    status: Status
    is_archive: bool = True
    visibility: str = "PRIVATE"  # A node keeps such a file for all of one user's jobs.

    @property
    def url(self) -> str:
        root, slash, path = self.status.path.removeprefix("hdfs://").partition("/")
        return f"hdfs://{root}{slash}{quote(path)}"


def cache_properties(resources: Iterable[Resource]) -> dict[str, str]:
    """Describe the distributed cache, which the master hands on to tasks."""
    columns: dict[str, list[object]] = {}
    for it in resources:
        key = f"mapreduce.job.cache.{'archives' if it.is_archive else 'files'}"
        row = {
            key: f"{it.url}#{quote(it.link)}",
            f"{key}.timestamps": it.status.modified_ms,
            f"{key}.filesizes": it.status.size,
            f"{key}.visibilities": str(it.visibility == "PUBLIC").lower(),
        }
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return {name: ",".join(map(str, values)) for name, values in columns.items()}


def submission(
    application: str,
    job: Configuration,
    resources: Iterable[Resource],
    megabytes: int,
    credentials: Mapping[str, Mapping[str, str]],
) -> Element:
    """Return the body of the request."""
    files = {
        it.link: {
            "resource": it.url,
            "type": "ARCHIVE" if it.is_archive else "FILE",
            "visibility": it.visibility,
            "size": it.status.size,
            "timestamp": it.status.modified_ms,
        }
        for it in resources
    }
    rights = {f"{it.upper()}_APP": job.get(f"mapreduce.job.acl-{it}-job", " ") for it in _RIGHTS}
    labels = job.text("mapreduce.job.node-label-expression")
    content = {
        "application-id": application,
        "application-name": job["mapreduce.job.name"],
        "application-type": "MAPREDUCE",
        "application-tags": {"tag": job.words(TAGS)},
        "queue": job.text(QUEUE, "default"),
        "priority": job[PRIORITY],
        "max-app-attempts": job.text("mapreduce.am.max-attempts", "2"),
        "resource": {"memory": megabytes, "vCores": job.text(f"{_AM}.resource.cpu-vcores", "1")},
        "app-node-label-expression": labels or None,
        "am-container-node-label-expression": (
            job.text("mapreduce.job.am.node-label-expression") or None
        ),
        "am-container-spec": {
            "local-resources": _entries(files),
            "environment": _entries(environment(job)),
            "commands": {"command": _command(job)},
            "credentials": {kind: _entries(it) for kind, it in credentials.items()} or None,
            "application-acls": _entries(rights),
        },
    }
    return element("application-submission-context", content)


def environment(job: Configuration) -> dict[str, str]:
    """Return the master's variables. Those that they mention are left for the node to expand."""
    # With a framework archive, the nodes' own jars must stay off the class path.
    of_yarn = job.words("yarn.application.classpath") or _YARN_CLASS_PATH
    of_mapreduce = job.words("mapreduce.application.classpath") or _MAPREDUCE_CLASS_PATH
    class_path = ["$PWD", *([] if job.text(FRAMEWORK) else of_yarn), *of_mapreduce]
    variables = {
        "CLASSPATH": ":".join(class_path),
        "SHELL": job.text("mapreduce.admin.user.shell", "/bin/bash"),
        "LD_LIBRARY_PATH": "$PWD",
    }
    native = "LD_LIBRARY_PATH=$HADOOP_COMMON_HOME/lib/native"
    for key, default in ((f"{_AM}.admin.user.env", native), (f"{_AM}.env", "")):
        pairs = [item.partition("=")[::2] for item in _NEXT_VARIABLE.split(job.text(key, default))]
        pairs += [(it.removeprefix(f"{key}."), job[it]) for it in job if it.startswith(f"{key}.")]
        for name, value in pairs:
            if name:
                variables[name] = f"{variables[name]}:{value}" if name in variables else value
    return variables


def element(tag: str, content: Mapping[str, object]) -> Element:
    """Turn mappings into XML. A list repeats its tag, and None leaves it out."""
    parent = Element(tag)
    for name, value in content.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Mapping):
                parent.append(element(name, item))
            elif item is not None:
                SubElement(parent, name).text = str(item)
    return parent


def _entries(values: Mapping[str, object]) -> dict[str, object]:
    return {"entry": [{"key": key, "value": value} for key, value in values.items()]}


def _command(job: Configuration) -> str:
    words = [
        "$JAVA_HOME/bin/java",
        "-Djava.io.tmpdir=$PWD/tmp",
        "-Dlog4j.configuration=container-log4j.properties",
        "-Dyarn.app.container.log.dir=<LOG_DIR>",
        "-Dyarn.app.container.log.filesize=0",
        f"-Dhadoop.root.logger={job.text(f'{_AM}.log.level', 'INFO')},CLA",
        "-Dhadoop.root.logfile=syslog",
        job.text(f"{_AM}.admin-command-opts"),
        job.text(f"{_AM}.command-opts"),
        "org.apache.hadoop.mapreduce.v2.app.MRAppMaster",
        "1><LOG_DIR>/stdout 2><LOG_DIR>/stderr",
    ]
    return " ".join(" ".join(words).splitlines())
