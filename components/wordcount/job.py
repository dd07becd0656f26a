from howdah_mapreduce import Counter, CountJob, MapReduceJob


class WordCount(CountJob):
    blank_lines = Counter()

    def keys(self, line):
        if not line:
            self.blank_lines.add(1)
        return line.split()


class LongWords(MapReduceJob):
    min_length: int = 1
    fold = sum

    def map(self, line):
        for word in line.split():
            if len(word) >= self.min_length:
                yield word, 1
