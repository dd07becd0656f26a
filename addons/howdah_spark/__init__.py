"""Runs jobs on Apache Spark."""
