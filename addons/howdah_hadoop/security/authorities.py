"""Reads the certificates of the authorities that sign a cluster's servers."""

import re
import ssl
from pathlib import Path

from howdah.errors import HowdahError

_MAX_BYTES = 8 << 20
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----")


def read_authorities(path: Path, origin: str) -> str:
    """Return a PEM file's certificates and nothing else, so that no private key reaches a task."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise HowdahError(f"Can't read {path}, which is {origin}: {error.strerror}.") from None
    if len(content) > _MAX_BYTES:
        raise HowdahError(f"{path}, which is {origin}, is over the limit of 8 MiB.")
    certificates = b"\n".join(_CERTIFICATE.findall(content)).decode()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError):
        raise HowdahError(
            f"{path}, which is {origin}, is no PEM file of certificates. To make one from a Java "
            "truststore, run: keytool -list -rfc -keystore TRUSTSTORE > ca.pem"
        ) from None
    return certificates
