"""An add-on from Git is versioned by its ref, and travels with the job."""

import shutil

from tests.support import SAMPLES, write

JOB = {
    "pages/module.toml": """
        requires = ["accesslog"]

        [components.count]
        type = "mapreduce.job"
        class = "job:Pages"
    """,
    "pages/job.py": """
        from howdah_mapreduce import CountJob

        class Pages(CountJob):
            input_format = "access-log"
            skip_bad = 1

            def keys(self, request):
                return [request.path]
    """,
}
LINE = '192.0.2.1 - - [01/Jan/2024:10:00:00 +0000] "GET {} HTTP/1.1" 200 5\n'


def test_two_tags_of_a_format_give_two_answers(run, repo):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(SAMPLES / "accesslog", repo.path / "accesslog", ignore=ignore)
    first = repo.commit(JOB, tag="v1")
    code = (repo.path / "accesslog/format.py").read_text()
    without_query = code.replace("method, path, int(", 'method, path.partition("?")[0], int(')
    second = repo.commit({"accesslog/format.py": without_query}, tag="v2")
    write(".", {"access.log": LINE.format("/a?x=1") + "cut\n" + LINE.format("/a")})

    cases = [("v2", second, ["/a\t2"]), ("v1", first, ["/a\t1", "/a?x=1\t1"])]
    for tag, commit, lines in cases:
        source = ("--repo", repo.url, "--ref", tag)
        outcome = run("pages/count", "-i", "access.log", output=tag, source=source)
        assert sorted(outcome.lines()) == lines
        assert outcome.summary["modules"]["accesslog"]["commit"] == commit
        assert [entry["place"] for entry in outcome.json("_skipped")] == ["line 2"]
