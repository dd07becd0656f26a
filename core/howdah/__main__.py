"""`python -m howdah`."""

from howdah.cli.main import main

main()
