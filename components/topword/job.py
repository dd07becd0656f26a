import string
from pathlib import Path

from howdah_mapreduce import MapReduceJob, broadcast

PUNCTUATION = string.punctuation + "‘’“”—"


class DropStopWords(MapReduceJob):
    stop_list: Path
    fold = sum

    @broadcast
    def stop_words(self):
        return set(self.stop_list.read_text("utf-8-sig").lower().split())

    def map(self, pair):
        spelling, count = pair
        word = spelling.strip(PUNCTUATION).lower()
        if word and word not in self.stop_words:
            yield word, count


class Rank(MapReduceJob):
    top: int = 1
    descending = True

    def map(self, pair):
        word, count = pair
        yield count, word


class MostUsed(MapReduceJob):
    steps = ["wordcount/count", DropStopWords, Rank]
