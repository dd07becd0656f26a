INPUTS = {
    "flights": [
        {"origin": "SFO", "destination": "JFK", "count": "5"},
        {"origin": "SFO", "destination": "LAX", "count": "2"},
        {"origin": "XXX", "destination": "SFO", "count": "1"},
    ],
    "airports": [
        {"iata": "SFO", "name": "San Francisco", "state": "CA"},
        {"iata": "JFK", "name": "Kennedy", "state": "NY"},
    ],
}


def test_every_flight_is_kept(run_job):
    trial = run_job("flights/join", INPUTS)
    assert sorted(trial.records) == [
        ("SFO", "San Francisco", "CA", "JFK", 5),
        ("SFO", "San Francisco", "CA", "LAX", 2),
        ("XXX", "unknown", "unknown", "SFO", 1),
    ]
    assert trial.counters == {"departures": 8}


def test_states(run_job):
    assert dict(run_job("flights/states", INPUTS).records) == {"CA": 7, "unknown": 1}
