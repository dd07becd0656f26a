from howdah_mapreduce import MapReduceJob


class Sessions(MapReduceJob):
    gap: int = 1800  # Seconds of silence that end a session.

    input_format = "jsonl"
    sort_values = True

    def map(self, event):
        yield event["user"], (event["ts"], event["bytes"])

    def reduce(self, user, events):
        sessions = total = 0
        last = None
        for time, size in events:
            if last is None or time - last > self.gap:
                sessions += 1
            last = time
            total += size
        yield user, sessions, total
