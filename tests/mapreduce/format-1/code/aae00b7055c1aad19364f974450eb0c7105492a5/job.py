from howdah_mapreduce import Counter, CountJob


class Job(CountJob):
    least: int = 1
    lines = Counter()

    def keys(self, line):
        self.lines.add(1)
        return [word for word in line.split() if len(word) >= self.least]
