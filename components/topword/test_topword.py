LINES = ["The cat, the hat.", "“Cat!” said the Cat to a hat"]


def test_stop_words_never_win(run_job):
    assert run_job("topword/top", LINES).records == [(3, "cat")]


def test_another_stop_list(run_job, tmp_path):
    (tmp_path / "stop.txt").write_text("Cat\n")
    trial = run_job("topword/top", LINES, stop_list=tmp_path / "stop.txt", top=2)
    assert trial.records == [(3, "the"), (2, "hat")]
