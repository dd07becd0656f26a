import hashlib
import json
from collections import Counter as Tally

from howdah_hbase import HBaseMapReduceJob, Put
from howdah_mapreduce import Counter

from . import mail


class Load(HBaseMapReduceJob):
    input_format = "mbox"
    families = ["m"]
    undated = Counter()

    def map(self, message):
        fields = {
            "m:id": mail.header(message, "Message-ID"),
            "m:from": mail.sender(message),
            "m:date": mail.date(message),
            "m:subject": mail.header(message, "Subject"),
            "m:body": mail.body(message),
        }
        if not fields["m:date"]:
            self.undated.add(1)
        # Ids can be missing or reused. A key made from all the cells is the same at each load,
        # and spreads the rows evenly over the regions.
        key = hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:32]
        yield Put(key, fields)


class Digest(HBaseMapReduceJob):
    columns = ["m:from", "m:date", "m:subject"]
    families = ["d"]
    subjects: int = 3

    def map(self, row):
        date, subject = row.cells["m:date"].decode(), row.cells["m:subject"].decode()
        yield row.cells["m:from"], (date, mail.topic(subject))

    def reduce(self, sender, messages):
        topics = Tally(topic for _, topic in messages if topic)
        top = sorted(topics, key=lambda topic: (-topics[topic], topic))[: self.subjects]
        digest = {
            "d:messages": str(len(messages)),
            "d:first": min((date for date, _ in messages if date), default=""),
            "d:last": max(date for date, _ in messages),
            "d:subjects": json.dumps({topic: topics[topic] for topic in top}, ensure_ascii=False),
        }
        yield Put(sender, digest)
