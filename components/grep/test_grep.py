def test_only_matching_lines_are_kept(run_job):
    trial = run_job("grep/grep", ["error 1", "fine", "no error", "error 22"], pattern=r"error \d")
    assert sorted(trial.records) == ["error 1", "error 22"]
