"""Kerberos, delegation tokens and HTTPS. Tasks import this, so it imports next to nothing."""

from typing import NamedTuple


class Security(NamedTuple):
    """How to talk to a cluster. It travels to tasks, so it holds nothing secret."""

    kerberos: bool = False
    authorities: str = ""  # The certificates to trust in place of the system's, as PEM.


UNSECURED = Security()
