"""The YARN engine: each stage is a Hadoop Streaming job, submitted over REST with no Java client.

`node` is the part that runs in containers. The rest runs on the submitter.
"""
