def test_short_words_are_counted_apart(run_job):
    trial = run_job("scripts/count", [b"to be or not", b"not a bee"], MIN_LENGTH=3)
    assert sorted(trial.records) == [b"bee\t1", b"not\t2"]
    assert trial.counters == {"words.short": 4}
