"""A job's Hadoop properties: the site's, Howdah's choices, -D, and last what tasks rely on."""

from __future__ import annotations

import re
from collections.abc import Mapping
from xml.etree import ElementTree

from howdah.errors import HowdahError, unknown
from howdah_hadoop.sitefiles import Configuration, current_name
from howdah_hadoop.sitexml import NOT_IN_XML, Property
from howdah_mapreduce.options import Options

QUEUE = "mapreduce.job.queuename"
PRIORITY = "mapreduce.job.priority"
TIMEOUT = "mapreduce.task.timeout"
TAGS = "mapreduce.job.tags"

_PRIORITIES = {"DEFAULT": 0, "VERY_LOW": 1, "LOW": 2, "NORMAL": 3, "HIGH": 4, "VERY_HIGH": 5}
# What decides how records reach tasks and how their files are committed, under any of its names.
_RESERVED = re.compile(
    r"""stream\..*|howdah\.python.*|textinputformat\..*|fs\.defaultFS|hadoop\.job\.ugi
    |mapreduce\.(framework\.name|partition\..*|input\..*|output\..*|outputcommitter\..*
        |fileoutputcommitter\.(algorithm|marksuccessful|cleanup\.skipped).*
        |job\.(maps|reduces|jar|dir|user\.name|ubertask\..*|cache\..*|committer\..*|.*\.class)
        |map\.output\.(key|value)\.class|(map|reduce)\.(failures\.maxpercent|skip\..*))
    |mapred\.(.*\.class|.*\.new-api|jar|cache\..*|(input|output)\.dir|max\..*\.failures\.percent
        |skip\..*|binary\.partitioner\..*)""",
    re.VERBOSE,
)
_INSTEAD = {
    "mapreduce.job.reduces": "Use --reducers.",
    "mapreduce.job.maps": "Use --split-size.",
    "mapreduce.input.": "Use -i and --split-size.",
    "mapreduce.output.": "Use -o, and the job's `output_format` and `compression`.",
}


class Settings:
    """The user's choices for a cluster. Creating this refuses those that can't work."""

    def __init__(self, site: Configuration, options: Options, line: Mapping[str, str]) -> None:
        self.site = site
        self.chosen = {current_name(key): value for key, value in options.properties.items()}
        for key, value in ((QUEUE, options.queue), (PRIORITY, options.priority)):
            if value is not None:
                self.chosen[key] = value
        for key, value in self.chosen.items():
            self._check(key, value)
        shared = site.without_secrets()
        self._shared = {key: shared[key] for key in shared if not _RESERVED.fullmatch(key)} | {
            key: value for key, value in line.items() if key not in site.final
        }
        self.given = self.merged({}, {})
        """The properties before Howdah adds its own."""
        self.priority = _priority(self.given.text(PRIORITY, "DEFAULT"))

    def is_free(self, key: str) -> bool:
        """Tell whether Howdah may choose a value."""
        return key not in self.chosen and key not in self.site.final

    def number(self, key: str, default: int) -> int:
        """Read a whole number that the user or the site has set."""
        try:
            return int(self.given.text(key, str(default)))
        except ValueError:
            raise HowdahError(f"{key} is {self.given.shown(key)}. Use a whole number.") from None

    def merged(self, preferred: Mapping[str, str], required: Mapping[str, str]) -> Configuration:
        """Add properties: `preferred` ones yield to -D and to final ones, `required` to none."""
        # The default file system is the site's own, in another spelling.
        for key in self.site.final & required.keys() - {"fs.defaultFS"}:
            if _RESERVED.fullmatch(key) and self.site.text(key) != required[key]:
                raise HowdahError(
                    f"{self.site.where(key)}: {key} is final, but Howdah must set it to "
                    f"{required[key]!r}. Ask the cluster's operator to lift that."
                )
        free = {key: value for key, value in preferred.items() if self.is_free(key)}
        values = {**self._shared, **free, **self.chosen, **required}
        return Configuration(Property(key, value, False, "-D") for key, value in values.items())

    def _check(self, key: str, value: str) -> None:
        if self.site.is_secret(key, value):
            raise HowdahError(
                f"-D {key} looks like a secret, and a job's properties are open to all who can "
                "see the job. Keep it in a credential provider, or in a file on the nodes."
            )
        if NOT_IN_XML.search(key + value):
            raise HowdahError(f"The setting {key!r} holds a control character. Remove it.")
        if _RESERVED.fullmatch(key):
            hint = next((it for start, it in _INSTEAD.items() if key.startswith(start)), "")
            raise HowdahError(
                f"-D {key} can't be set, since Howdah's tasks rely on it. {hint or 'Remove it.'}"
            )
        if key in self.site.final and value != self.site.get(key):
            raise HowdahError(f"{key} is final in the cluster's site files, so it can't be set.")


def job_xml(properties: Configuration) -> bytes:
    """Write properties in order, with their variables left for Hadoop to expand."""
    root = ElementTree.Element("configuration")
    for key, value in properties.raw.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = key
        ElementTree.SubElement(entry, "value").text = value
    content: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return content


def _priority(text: str) -> int:
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    if (name := text.upper().replace("-", "_")) in _PRIORITIES:
        return _PRIORITIES[name]
    raise HowdahError(f"{unknown('priority', text, _PRIORITIES)} A number from 0 up works too.")
