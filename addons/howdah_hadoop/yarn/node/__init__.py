"""What runs in a container. Until a task has booted, it needs only the standard library."""
