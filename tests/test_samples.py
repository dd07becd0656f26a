"""The samples, from Git and on real files. Their logic is tested beside them."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from tests.support import SAMPLES, write

pytestmark = pytest.mark.slow


@pytest.fixture
def samples(repo, howdah):
    shutil.copytree(SAMPLES, repo, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit()
    return lambda *arguments, **options: howdah(*arguments, "--repo", repo.url, **options)


def test_every_sample_is_sound_described_and_tested(samples):
    samples("check")
    for manifest in SAMPLES.glob("*/module.toml"):
        text = manifest.read_text()
        assert text.count("\ntype = ") == text.count("\ndescription = ") > 0, manifest
        assert list(manifest.parent.glob("test_*.py")), manifest


def test_words(samples):
    write(".", {"book.txt": "\ufeffThe cat\r\nThe Cat, 1 1.0 The hat\r\n".encode()})
    assert samples("run", "topword/top", "-i", "book.txt").stdout == "2\tcat\n"
    ours, theirs = (
        sorted(samples("run", id, "-i", "book.txt").stdout.splitlines())
        for id in ("wordcount/count", "scripts/count")
    )
    assert ours == theirs == ["1\t1", "1.0\t1", "Cat,\t1", "The\t3", "cat\t1", "hat\t1"]


def test_flights(samples):
    flights = "origin,destination,count\nSFO,JFK,5\n"
    write(".", {"f.csv": flights, "a.csv": 'iata,name,state\nSFO,"SF, Intl",CA\nJFK,Kennedy,NY\n'})
    done = samples("run", "flights/join", "-i", "flights=f.csv", "-i", "airports=a.csv")
    assert done.stdout == "SFO\tSF, Intl\tCA\tJFK\t5\n"


def test_the_traffic_report_saves_what_it_skips(samples):
    good = '192.0.2.1 - - [01/Jan/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5\n'
    write(".", {"access.log.gz": gzip.compress(f"{good}\ncut short\n{good}".encode())})
    samples("run", "traffic/report", "-i", "access.log.gz", "-o", "out")
    assert Path("out/part-00000").read_text() == "200\t2\t10\n"
    (skipped,) = (json.loads(file.read_text()) for file in Path("out/_skipped").iterdir())
    assert (skipped["place"], skipped["record"]) == ("line 3", "cut short")
    strict = samples("run", "traffic/report", "-i", "access.log.gz", "--skip-bad", 0, status=1)
    assert "access.log.gz, line 3" in strict.stderr
