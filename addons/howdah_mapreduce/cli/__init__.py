"""The commands of the MapReduce layer."""
