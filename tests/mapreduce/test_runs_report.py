"""The report, as Chromium shows it."""

import html
import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from howdah_mapreduce import runs, submit
from howdah_mapreduce.runs.record import Task
from tests.support import write

pytestmark = pytest.mark.slow

ODD = "<img src=x onerror=\"document.title='ran'\"></pre></td>&amp;"

# The report allows no script, so another page measures it.
FRAME = """
<iframe src="report.html" style="width: 1000px; height: 800px"></iframe><output></output>
<script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const box = element => element.getBoundingClientRect();
  const spills = it => {
    const own = box(it), around = box(it.ownerSVGElement);
    return own.left < around.left - 1 || own.right > around.right + 1
      || own.top < around.top - 1 || own.bottom > around.bottom + 1;
  };
  document.querySelector("output").textContent = JSON.stringify({
    sections: Object.fromEntries(all("section").map(it => [it.id, it.innerText])),
    elements: [...new Set(all("*").map(it => it.localName))],
    fetched: frames[0].performance.getEntriesByType("resource").length,
    bars: all("#timeline rect").map(it => [getComputedStyle(it).fill, box(it).width]),
    spilling: all("svg > *").filter(spills).length,
    scrollsSideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    height: page.documentElement.scrollHeight,
  });
};
</script>
"""


def in_chromium(page):
    write(".", {"report.html": page.encode(), "frame.html": FRAME})
    browser = shutil.which("chromium") or pytest.fail("Install chromium.")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split())]
    command += [
        f"--user-data-dir={os.path.abspath('profile')}",
        Path("frame.html").absolute().as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom, re.DOTALL)[1]))
    assert (seen["fetched"], seen["spilling"], seen["scrollsSideways"]) == (0, 0, False)
    return seen


def test_a_failure_is_shown_and_text_stays_text(howdah, job):
    job("""
        class Job(MapReduceJob):
            note: str
            kinds = Counters()

            def map(self, line):
                self.kinds.add(line)
                yield line, 1

            def reduce(self, line, ones):
                print(line)
                raise ValueError(line * 30)
    """)
    write(".", {"<b>in": f"{ODD}\n"})
    result = submit("m/job", "<b>in", output="<i>out", params={"note": ODD}).poll(None)

    file = howdah("report", result.id).stdout.strip()

    seen = in_chromium(Path(file).read_text())
    assert not {"img", "b", "i", "script"} & set(seen["elements"])
    for section in ("failure", "counters", "parameters"):
        assert ODD in seen["sections"][section]
    assert "step1-reduce0 failed in attempt 1" in seen["sections"]["failure"]
    assert result.lock.modules["m"].tree[:12] in seen["sections"]["code"]
    assert [colour for colour, _ in seen["bars"]] == ["rgb(47, 111, 206)", "rgb(209, 52, 47)"]


def many_tasks(began):
    """Yield 98,000 maps in waves, 9 of 10 of them local, and 2,000 reducers with one hot key."""
    rng = random.Random(1)
    for n in range(98_000):
        start = began + 20 + n // 500 * 30 + rng.random() * 5
        times = start, start + rng.uniform(15, 28)
        host, size = f"node{n % 400}", 128 << 20
        yield Task(1, "map", n, 1, "succeeded", *times, host, 10**6, 0, size, n % 10 > 0)
    yield Task(1, "map", 7, 2, "failed", began + 900, began + 901, "node3")
    for n in range(2000):
        start, size = began + 5920 + n // 500 * 200, 10**9 * (40 if n == 1234 else 1)
        times = start, start + (2400 if n == 1234 else rng.uniform(120, 190))
        yield Task(1, "reduce", n, 1, "succeeded", *times, f"node{n % 400}", 0, 5000, size)


def test_it_stays_readable_with_100_000_tasks(job):
    job("class Job(MapReduceJob): pass")
    write(".", {"in": "a\n"})
    record = runs.find(submit("m/job", "in", output="out").wait().id)
    rows = (f"{json.dumps(task._asdict())}\n" for task in many_tasks(record.facts["started"]))
    (record.folder / "tasks.jsonl").write_text("".join(rows))

    page = runs.report(record.id)

    seen = in_chromium(page)
    assert len(page) < 200_000
    assert seen["height"] < 4000
    assert 100 < len(seen["bars"]) < 500
    assert min(width for _, width in seen["bars"]) >= 1
    assert "step1-reduce1234\tnode34\t1\t40 min\t40 GB" in seen["sections"]["timeline"]
    assert "Reducer 1234 got the most, 2.0% of it. That is 40.0 times" in seen["sections"]["skew"]
    assert "88,200 of 98,000 maps (90%)" in seen["sections"]["locality"]
