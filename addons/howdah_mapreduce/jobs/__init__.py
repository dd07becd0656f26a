"""What job authors write against: job classes, their parameters, accumulators and steps."""
