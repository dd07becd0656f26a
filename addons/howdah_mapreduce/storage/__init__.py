"""The file systems and table stores that jobs read and write."""
