"""Plain text from messages as they come, with parts that are missing, encoded or broken."""

import re
from datetime import UTC
from email.headerregistry import HeaderRegistry
from email.utils import parseaddr, parsedate_to_datetime

_UNSTRUCTURED = HeaderRegistry(use_default_map=False)
_REPLY = re.compile(r"^((re|fwd?|aw): *)+", re.IGNORECASE)


def header(message, name):
    """Decode a header as text, since the parsers for ids and addresses trip on odd ones."""
    return " ".join(_UNSTRUCTURED(name, _raw(message, name)).split())


def sender(message):
    address = parseaddr(_raw(message, "From"))[1]
    return address.encode(errors="surrogateescape").decode(errors="replace").lower() or "unknown"


def date(message):
    """Return the time in UTC, spelt so that it sorts, or "" if there is none."""
    try:
        sent = parsedate_to_datetime(_raw(message, "Date"))
        return sent.replace(tzinfo=sent.tzinfo or UTC).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return ""


def body(message):
    """Return the text part, or else the HTML. Attachments are left out."""
    if (part := message.get_body(("plain", "html"))) is None:
        return ""
    content = part.get_payload(decode=True)
    try:
        return content.decode(part.get_content_charset("utf-8"), "replace")
    except LookupError:
        return content.decode(errors="replace")


def topic(subject):
    return _REPLY.sub("", subject)


def _raw(message, name):
    found = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return re.sub(r"[\r\n]", "", next(found, ""))
