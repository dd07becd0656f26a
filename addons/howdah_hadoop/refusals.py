"""The errors that WebHDFS answers with, and their causes."""

import errno
import re

import requests

from howdah_hadoop.security.sessions import without_tokens

# A standby that is shown a token may wrap its answer in a fault of security.
_TRY_ANOTHER_NAMENODE = re.compile(
    r"\w*(Standby|Retriable|ObserverRetry)|(SecurityException|InvalidToken): .*StandbyException"
)
# Nearly every fault has status 403, and many have one class, so only the text tells them apart.
_CAUSES = (
    ("SafeModeException|is in safe mode", errno.EROFS),
    ("FileAlreadyExistsException", errno.EEXIST),
    ("ParentNotDirectory|is not a directory", errno.ENOTDIR),
    ("FileNotFoundException", errno.ENOENT),
    ("AccessControlException|SecurityException|InvalidToken", errno.EACCES),
    ("QuotaExceededException", errno.EDQUOT),
    ("PathComponentTooLong|Pathname too long", errno.ENAMETOOLONG),
    ("directory is not empty", errno.ENOTEMPTY),
    ("directory or file under source", errno.EINVAL),
    ("IllegalArgumentException|InvalidPathException|UnsupportedOperation", errno.EINVAL),
)


class Refusal(Exception):
    """An answer with an error status."""

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        try:
            remote = response.json()["RemoteException"]
            self.kind, message = str(remote["exception"]), str(remote["message"])
        except (ValueError, LookupError, TypeError):
            self.kind, message = "", f"HTTP {self.status} {response.reason}"
        self.message = without_tokens(message.partition("\n")[0])

    @property
    def is_for_another_namenode(self) -> bool:
        return bool(_TRY_ANOTHER_NAMENODE.match(f"{self.kind}: {self.message}"))

    def code(self, path: str) -> int:
        """Return the `errno` that fits."""
        # A file's own name must not be taken for a cause.
        text = f"{self.kind}: {self.message.replace(path, '/') if path != '/' else self.message}"
        return next((code for cause, code in _CAUSES if re.search(cause, text)), errno.EIO)
