"""Runs contestants in interleaved rounds, checks their answers, and judges the medians."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Disqualified(Exception):
    """A contestant failed, or gave a wrong answer."""


class Sample(NamedTuple):
    seconds: float
    peak_mib: float | None = None
    """Of the largest single process. It is never below the harness's own size, about 30 MiB."""


class Contestant(NamedTuple):
    name: str
    run: Callable[[Path], Sample]
    """Does the work once, and leaves lines of text in the given new folder."""
    default: bool = True
    """False for a clearly slower variant, which runs only if --peers names it."""
    question: object = None
    """Contestants with the same question must give the same answer."""
    once: bool = False
    """It runs in the first round only."""
    warm_up: Callable[[], object] | None = None
    """Fills caches before the first round."""


class Target(NamedTuple):
    """`subject` should be `factor` times as fast as the fastest peer of the families `rivals`."""

    workload: str
    subject: Contestant
    rivals: Sequence[str]
    factor: float


class Result(NamedTuple):
    """A row of the table. `ratio` is None if there was nothing to compare with."""

    workload: str
    howdah: list[float]
    others: dict[str, list[float]]
    ratio: float | None
    meaning: str
    target: float
    at_most: bool = False
    unit: str = "s"

    @property
    def met(self):
        if self.ratio is None:
            return None
        return self.ratio <= self.target if self.at_most else self.ratio >= self.target


def race(bench, targets, peers, *, rounds=3, ordered=False):
    """Yield a result for each target. All of them share the peers' timings."""
    targets = [target for target in targets if bench.wants(target.workload)]
    if not targets:
        return
    peers = [peer for peer in peers if bench.admits(peer)]
    subjects = {target.subject.name: target.subject for target in targets}
    samples = measure(bench, [*subjects.values(), *peers], rounds=rounds, ordered=ordered)
    others = {peer.name: seconds(samples[peer.name]) for peer in peers}
    for workload, subject, families, factor in targets:
        own = seconds(samples[subject.name])
        rivals = {n: median(times) for n, times in others.items() if n.split("-")[0] in families}
        if rivals:
            fastest = min(rivals, key=rivals.get)
            ratio = rivals[fastest] / median(own)
            yield Result(workload, own, others, ratio, f"as fast as {fastest}", factor)
        else:
            yield Result(workload, own, others, None, "no rival ran", factor)


def seconds(samples):
    return [sample.seconds for sample in samples]


def measure(bench, contestants, *, rounds=3, ordered=False):
    """Return each contestant's samples, by name. Every answer of every round is checked."""
    for contestant in contestants:
        if contestant.warm_up:
            contestant.warm_up()
    samples = {contestant.name: [] for contestant in contestants}
    answers = {}
    output = bench.scratch / "output"
    for number in range(bench.rounds or rounds):
        # Each round starts with another contestant, so that none always follows the same one.
        first = number % len(contestants)
        for contestant in [*contestants[first:], *contestants[:first]]:
            if number and contestant.once:
                continue
            name = contestant.name
            shutil.rmtree(output, ignore_errors=True)
            samples[name].append(contestant.run(output))
            answer = _fingerprint(name, output, ordered)
            other, expected = answers.setdefault(contestant.question, (name, answer))
            if answer != expected:
                raise Disqualified(
                    f"{name} ({answer[0]:,} lines) and {other} ({expected[0]:,} lines) disagree."
                )
    return samples


def _fingerprint(name, output, ordered):
    """Return the number of lines and the sum of their hashes, which ignores their order."""
    count = total = 0
    last_key = b""
    for lines in _batches(output):
        count += len(lines)
        total += sum(map(hash, lines))
        if ordered:
            keys = [last_key, *(line.partition(b"\t")[0] for line in lines)]
            if keys != sorted(keys):
                raise Disqualified(f"The output of {name} is not sorted.")
            last_key = keys[-1]
    if not count:
        raise Disqualified(f"{name} wrote nothing.")
    return count, total


def _batches(output):
    for part in sorted(output.glob("[!_.]*")):
        with part.open("rb") as file:
            while lines := file.readlines(1 << 20):
                # Whether a file's last line is ended is no part of the answer.
                yield [line.removesuffix(b"\n") for line in lines]
