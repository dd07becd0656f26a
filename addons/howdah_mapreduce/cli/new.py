"""`howdah new`."""

from pathlib import Path

import click

from howdah.errors import HowdahError
from howdah.ids import check_module_name

_FILES = {
    "__init__.py": "",
    ".gitignore": "__pycache__/\n",
    "module.toml": """\
requires = []      # other modules that this one imports
dependencies = []  # PyPI packages that it imports

[components.count]
type = "mapreduce.job"
class = "job:Count"
description = "Count words."
""",
    "job.py": """\
from howdah_mapreduce import Counter, MapReduceJob


class Count(MapReduceJob):
    min_length: int = 1
    blank_lines = Counter()

    def map(self, line):
        if not line:
            self.blank_lines.add(1)
        for word in line.split():
            if len(word) >= self.min_length:
                yield word, 1

    fold = sum
""",
    "test_MODULE.py": """\
def test_counts_words(run_job):
    result = run_job("MODULE/count", ["to be or", "", "not to be"])

    assert dict(result.records) == {"to": 2, "be": 2, "or": 1, "not": 1}
    assert result.counters == {"blank_lines": 1}
""",
}


@click.command()
@click.argument("module")
def new(module: str) -> None:
    """Create a module in the working folder, with a job that runs at once, and its test.

    MODULE names the new folder, and must be a Python identifier.

    Example: howdah new hello
    """
    check_module_name(module)
    folder = Path(module)
    if folder.exists():
        raise HowdahError(f"{module} is already here. Choose another name.")
    folder.mkdir()
    for name, content in _FILES.items():
        (folder / name.replace("MODULE", module)).write_text(content.replace("MODULE", module))
    click.echo(
        f"Created {module}/. Try it:\n"
        f"  howdah run {module}/count --workspace . -i {module}/job.py\n"
        f"  pytest {module}",
        err=True,
    )
