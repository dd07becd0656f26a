from howdah_mapreduce import MapReduceJob, Maximum, Minimum, Output


class Report(MapReduceJob):
    input_format = "access-log"
    skip_bad = 100  # They are saved in the output's _skipped folder.
    ordered = True

    first = Minimum()
    last = Maximum()
    errors = Output()

    def map(self, request):
        self.first.add(request.time)
        self.last.add(request.time)
        if request.status >= 500:
            self.errors.write((request.time.isoformat(), request.status, request.path or "-"))
        yield request.status, (1, request.size)

    def combine(self, status, totals):
        return sum(requests for requests, _ in totals), sum(size for _, size in totals)

    def reduce(self, status, totals):
        yield status, *self.combine(status, totals)
