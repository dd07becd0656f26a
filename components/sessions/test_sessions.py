def test_a_longer_silence_starts_a_session(run_job):
    events = [{"user": "ann", "ts": ts, "bytes": 10} for ts in (121, 0, 60)]
    events.append({"user": "bob", "ts": 90, "bytes": 7})
    trial = run_job("sessions/sessions", events, gap=60)
    assert sorted(trial.records) == [("ann", 2, 30), ("bob", 1, 7)]
