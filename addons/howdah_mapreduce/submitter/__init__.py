"""The process that starts a run, sees it through its steps, and commits it."""
