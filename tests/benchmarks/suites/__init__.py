"""Each module here is a suite. Its docstring is printed above its table."""
