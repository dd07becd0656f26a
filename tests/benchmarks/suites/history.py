"""A word count of 1 KB from a repository of 10,000 commits, against one of a single commit.

The long one has a tag on every hundredth commit, and both are packed, as a server keeps them. The
job is named by a branch, by a tag, and by an early commit's whole or shortened id. A cold run
starts with an empty cache, and a pushed one follows one more commit. Medians of 5 rounds.
"""

import tempfile
from statistics import median

from tests.benchmarks.bench import HOWDAH
from tests.benchmarks.race import Contestant, Result, measure, seconds
from tests.support import SAMPLES, GitRepository

_OTHER_MODULES = 50


def run(bench):
    histories = [_History(bench.scratch / f"commits-{n}", n) for n in (10_000, 1)]
    for state in ("cold", "warm", "pushed"):
        for ref in ("branch", "tag", "commit", "short"):
            if bench.wants(workload := f"{state}-{ref}"):
                runners = [_runner(bench, history, state, ref) for history in histories]
                long, short = map(seconds, measure(bench, runners, rounds=5).values())
                ratio = median(long) / median(short)
                yield Result(workload, long, {"1 commit": short}, ratio, "the time", 1.5, True)


class _History:
    """The job never changes by itself. Each later commit edits one of the other modules."""

    def __init__(self, folder, commits):
        self.commits = commits
        self.repository = repository = GitRepository(folder)
        names = ("module.toml", "job.py")
        self._files = {name: (SAMPLES / "wordcount" / name).read_text() for name in names}
        modules = ["wordcount", *(f"m{n}" for n in range(_OTHER_MODULES))]
        stream = [self._commit(0, modules)]
        stream += (self._commit(n, [f"m{n % _OTHER_MODULES}"]) for n in range(1, commits))
        repository.git("fast-import", "--quiet", input="".join(stream))
        repository.git("gc", "--quiet")
        early = repository.git("rev-parse", f"main~{commits * 9 // 10}")
        tag = f"v{(commits - 1) // 100 * 100}"
        self.refs = {"branch": "main", "tag": tag, "commit": early, "short": early[:10]}
        self._next = commits

    def push(self):
        """Edit the job, in a commit with a tag."""
        self._next = number = (self._next // 100 + 1) * 100
        stream = self._commit(number, ["wordcount"], "from refs/heads/main^0\n")
        self.repository.git("fast-import", "--quiet", input=stream)
        self.refs["tag"] = f"v{number}"

    def _commit(self, number, modules, parent=""):
        lines = [
            f"commit refs/heads/main\nmark :1\ncommitter Test <test@example.com> {number} +0000\n",
            f"data <<END\nChange {number}\nEND\n{parent}",
        ]
        for module in modules:
            for name, text in self._files.items():
                lines.append(f"M 100644 inline {module}/{name}\n")
                lines.append(f"data <<END\n# {module} {number}\n{text}END\n")
        if number % 100 == 0:
            lines.append(f"reset refs/tags/v{number}\nfrom :1\n")
        return "".join(lines)


def _runner(bench, history, state, ref):
    def count(*output, env=None):
        where = ["--repo", history.repository.url, "--ref", history.refs[ref]]
        path = bench.input("text", 0.001)
        return bench.time(HOWDAH, "run", "wordcount/count", *where, "-i", path, *output, env=env)

    def run(output):
        if state == "pushed":
            history.push()
        with tempfile.TemporaryDirectory(dir=bench.scratch) as empty:
            env = {"HOWDAH_CACHE": f"{empty}/cache", "HOWDAH_STATE": f"{empty}/state"}
            return count("-o", output, env=env if state == "cold" else None)

    return Contestant(f"{history.commits} commits", run, warm_up=count)
