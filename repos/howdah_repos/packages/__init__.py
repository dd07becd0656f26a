"""The PyPI packages that modules depend on: resolved with uv, and installed in the cache."""
