"""Which names and values look like passwords, keys and tokens."""

import re

SITE_PATTERNS_KEY = "hadoop.security.sensitive-config-keys"

# Hadoop's defaults only keep values out of its logs, and miss common ones such as access keys.
SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|oauth"
    r"|(access|account|api|encryption|master|private|session)[._-]?key"
    r"|(token|username)$|(^|[._-])(pass|pwd|key|zk\.auth|zookeeper\.auth)$"
    r"|^(spark\.hadoop\.)?fs\.(azure\.sas|gs\.(auth|encryption|proxy)|s3a\.encryption)\."
    rf"|^{re.escape(SITE_PATTERNS_KEY)}$",
    re.IGNORECASE,
)
# A URL with a password, or an assignment in a connection string, JVM options or an environment.
SECRET_VALUE = re.compile(
    r"://[^\s/:@]*:(?!\d+[/,;])(?:(?!://)[^\s@])+@|jdbc:oracle:\w+:[^\s/:@]+/[^\s:@]+@"
    r"|(secret|passw(or)?d|passphrase|pwd|token|[?&]sig"
    r"|(access|account|api|private|secret)[._-]?key)\s?=\s?[^\s,;&]+",
    re.IGNORECASE,
)
