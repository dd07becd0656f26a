"""`python -m howdah`."""

from howdah.cli import main

main()
