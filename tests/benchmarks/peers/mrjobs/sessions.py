from mrjob.job import MRJob
from mrjob.protocol import JSONValueProtocol, TextProtocol


class Sessions(MRJob):
    INPUT_PROTOCOL = JSONValueProtocol
    OUTPUT_PROTOCOL = TextProtocol

    def mapper(self, _, event):
        yield event["user"], (event["ts"], event["bytes"])

    def reducer(self, user, events):
        sessions = total = 0
        last = None
        for time, size in sorted(events):
            if last is None or time - last > 1800:
                sessions += 1
            last = time
            total += size
        yield user, f"{sessions}\t{total}"


if __name__ == "__main__":
    Sessions.run()
