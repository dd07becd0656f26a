"""HTTP sessions with a cluster's servers: whom they trust, and how they log in."""

from __future__ import annotations

import logging
import os
import re
import ssl
from collections import defaultdict
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar

from howdah_hadoop.security import UNSECURED, Security

_TOKEN = re.compile(r"(?<=delegation=)[\w%-]+")
_LOGGERS_OF_URLS = ("urllib3.connection", "urllib3.connectionpool", "urllib3.util.retry")
_HOST_MISMATCHES = (62, 64)  # OpenSSL's codes, for a name and for an IP address.


def direct_session(security: Security = UNSECURED) -> requests.Session:
    """Like Hadoop's own clients, go straight to the cluster, whatever $http_proxy says."""
    session = requests.Session()
    session.trust_env = False
    session.verify = (
        os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile or True
    )
    if security != UNSECURED:
        adapter = (_Negotiating if security.kerberos else _Trusting)(security.authorities)
        for scheme in ("http://", "https://"):
            session.mount(scheme, adapter)
    if security.kerberos:
        for name in _LOGGERS_OF_URLS:
            logging.getLogger(name).addFilter(_hide_tokens)
    return session


def without_tokens(text: str) -> str:
    """WebHDFS carries delegation tokens in URLs, which errors and logs quote."""
    return _TOKEN.sub("hidden", text)


def certificate_advice(error: ssl.SSLCertVerificationError) -> str:
    """Say what is wrong with a server's certificate, and what to set."""
    remedy = (
        "Call the server in the site files by a name that is in its certificate"
        if error.verify_code in _HOST_MISMATCHES
        else "Set `ca_file` in the cluster's declaration, or $REQUESTS_CA_BUNDLE, to the PEM file "
        "of the authority that signed it"
    )
    return f"its certificate is not trusted: {error.verify_message.rstrip('.')}. {remedy}"


class _Trusting(HTTPAdapter):
    """Trusts only the given authorities, if any. A task has them in memory, and in no file."""

    def __init__(self, authorities: str) -> None:
        self._tls = ssl.create_default_context(cadata=authorities) if authorities else None
        super().__init__()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {"ssl_context": self._tls} if self._tls else pool

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        # This would add the system's authorities. The context verifies by itself.
        if not self._tls:
            super().cert_verify(*args, **kwargs)  # type: ignore[no-untyped-call]


class _Negotiating(_Trusting):
    """Answers a server's challenge with SPNEGO, and from then on shows the cookie that it earns."""

    def __init__(self, authorities: str) -> None:
        super().__init__(authorities)
        # A session's own jar would show a cookie to every port of its host.
        self._cookies: dict[str, RequestsCookieJar] = defaultdict(RequestsCookieJar)

    def send(
        self, request: requests.PreparedRequest, *args: Any, **kwargs: Any
    ) -> requests.Response:
        url = urlsplit(request.url or "")
        cookies, request = self._cookies[url.netloc], request.copy()
        request.headers.pop("Cookie", None)
        request.prepare_cookies(cookies.copy())
        response = super().send(request, *args, **kwargs)
        if _is_challenge(response) and isinstance(request.body, bytes | None):
            from howdah_hadoop.security.kerberos import KerberosError, negotiate

            response.close()
            request.headers.pop("Cookie", None)
            request.headers["Authorization"] = negotiate(url.hostname or "")
            response = super().send(request, *args, **kwargs)
            if _is_rejection(response):
                response.close()
                raise KerberosError(
                    f"{url.netloc} does not accept your Kerberos ticket (HTTP "
                    f"{response.status_code}). Check this machine's clock, and run `kinit` as a "
                    "user of the cluster's realm."
                )
        if response.cookies:
            # A new jar, since other threads may be reading the old one.
            (fresh := cookies.copy()).update(response.cookies)
            self._cookies[url.netloc] = fresh
        return response


def _is_challenge(response: requests.Response) -> bool:
    offers = response.headers.get("WWW-Authenticate", "")
    return response.status_code == 401 and "negotiate" in offers.lower()


def _is_rejection(response: requests.Response) -> bool:
    """A user who is known, but is refused something, gets a cookie or an answer in JSON."""
    is_page = "html" in response.headers.get("Content-Type", "")
    is_stranger = is_page and not any(cookie.value for cookie in response.cookies)
    return response.status_code == 401 or (response.status_code == 403 and is_stranger)


def _hide_tokens(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_tokens(record.getMessage()), ()
    return True
