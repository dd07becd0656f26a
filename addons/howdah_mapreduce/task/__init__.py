"""Task code, the same on every engine. It imports only the standard library."""
