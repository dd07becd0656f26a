"""The component type `streaming.job`: Hadoop Streaming's commands, run as an ordinary job."""
