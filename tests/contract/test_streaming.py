"""Unchanged Streaming scripts."""

import os

from tests.support import write

MODULE = {
    "module.toml": """
        [components.count]
        type = "streaming.job"
        mapper = "./mapper.sh"
        combiner = "awk -f sum.awk"
        reducer = "python3 reducer.py"
        env = { MARK = "in a" }
    """,
    "mapper.sh": """\
        #!/bin/sh
        echo "a word on stderr" >&2
        seq 200 | sed 's/.*/reporter:counter:many,&,0/' >&2
        bin/words | grep -avxFf stop.txt | sed "s/\\$/ $MARK ${mapreduce_map_input_file##*.}\t1/"
    """,
    "bin/words": "#!/bin/sh\nexec tr ' ' '\\n'\n",
    "stop.txt": "the\n",
    "sum.awk": 'BEGIN { FS = OFS = "\\t" } { n[$1] += $2 } END { for (k in n) print k, n[k] }',
    "reducer.py": """
        import itertools, sys

        pairs = (line.split(b"\\t") for line in sys.stdin.buffer)
        for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
            sys.stdout.buffer.write(b"%b=%d\\n" % (key, sum(int(n) for _, n in group)))
            print("reporter:counter:keys,all,1", file=sys.stderr)
    """,
}


def test_scripts_run_from_git(run, repo):
    write(repo.path / "old", MODULE)
    for script in ("mapper.sh", "bin/words"):
        os.chmod(repo.path / "old" / script, 0o755)
    repo.commit()
    write("in", {"1.txt": b"the b a\n" * 500, "2.log": b"caf\xe9 a\r\nthe a"})
    options = ["--reducers", 2, "--split-size", 3000]
    outcome = run("old/count", "-i", "in", *options, source=("--repo", repo.url))
    parts = [file.read_bytes().splitlines() for file in outcome.folder.glob("part-*")]
    assert parts == [sorted(part) for part in parts]
    assert sorted(parts[0] + parts[1]) == [
        b"a in a log=2",
        b"a in a txt=500",
        b"b in a txt=500",
        b"caf\xe9 in a log=1",
    ]
    assert outcome.counters == {"keys.all": 4, **{f"many.{n}": 0 for n in range(1, 201)}}
    assert "a word on stderr" in outcome.logs
