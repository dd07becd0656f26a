from datetime import UTC, datetime
from types import SimpleNamespace


def request(day, status, size):
    time = datetime(2024, 1, day, tzinfo=UTC)
    return SimpleNamespace(time=time, path="/", status=status, size=size)


def test_totals_by_status(run_job):
    trial = run_job("traffic/report", [request(2, 500, 1), request(1, 200, 5), request(3, 200, 7)])
    assert trial.records == [(200, 2, 12), (500, 1, 1)]
    assert trial.outputs == {"errors": [("2024-01-02T00:00:00+00:00", 500, "/")]}
    assert trial.counters == {
        "first": "2024-01-01T00:00:00+00:00",
        "last": "2024-01-03T00:00:00+00:00",
    }
