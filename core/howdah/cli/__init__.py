"""The command line's frame, and the core's own commands."""

import gc


def main() -> None:
    """Run `howdah`."""
    # Collecting while modules load, and again at exit, would be a tenth of a small run.
    gc.set_threshold(100_000)
    from howdah.cli.frame import run

    try:
        run()
    finally:
        gc.freeze()
