LINES = ["to be or", "", "not to be"]


def test_words_and_blank_lines(run_job):
    trial = run_job("wordcount/count", LINES)
    assert dict(trial.records) == {"to": 2, "be": 2, "or": 1, "not": 1}
    assert trial.counters == {"blank_lines": 1}


def test_short_words_are_left_out(run_job):
    assert run_job("wordcount/fold", LINES, min_length=3).records == [("not", 1)]
