"""The command line's frame, and the core's own commands."""
