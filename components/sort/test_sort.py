def test_lines_are_sorted_by_their_first_word(run_job):
    trial = run_job("sort/sort", ["pear is ripe", "apple", "fig tree"])
    assert trial.records == [("apple", ""), ("fig", "tree"), ("pear", "is ripe")]
