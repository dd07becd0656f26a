"""Proves who the user is, with the ticket that `kinit` got. Tasks on YARN never come here."""

import base64

from howdah.errors import HowdahError

_SPNEGO = "1.3.6.1.5.5.2"


class KerberosError(HowdahError):
    """The user can't be authenticated, so no other server would do better."""


def negotiate(host: str) -> str:
    """Return the Authorization header for one request. It can't be used to act as the user."""
    try:
        import gssapi
        from gssapi.raw import ExpiredCredentialsError, GSSError
    except ImportError as error:
        raise KerberosError(
            f"{host} is secured with Kerberos, which needs the package gssapi ({error}). "
            "Run: pip install 'howdah[kerberos]'"
        ) from None
    try:
        # Unlike SPNEGO, which hides the cause, this tells an expired ticket from a missing one.
        gssapi.Credentials(usage="initiate", mechs=[gssapi.MechType.kerberos]).inquire()
    except ExpiredCredentialsError:
        raise KerberosError(f"Your Kerberos ticket for {host} has expired. Run `kinit`.") from None
    except GSSError as error:
        raise KerberosError(
            f"{host} needs a Kerberos ticket, and you have none. Run `kinit`. ({_cause(error)})"
        ) from None
    try:
        context = gssapi.SecurityContext(
            name=gssapi.Name(f"HTTP@{host}", gssapi.NameType.hostbased_service),
            mech=gssapi.OID.from_int_seq(_SPNEGO),
            flags=gssapi.RequirementFlag.out_of_sequence_detection,
            usage="initiate",
        )
        return f"Negotiate {base64.b64encode(context.step() or b'').decode()}"
    except GSSError as error:
        raise KerberosError(
            f"Kerberos gives no ticket for HTTP/{host} ({_cause(error)}). Check krb5.conf, and "
            "that the site files call the server by the name in its principal. Then run `kinit`."
        ) from None


def _cause(error: Exception) -> str:
    """The minor status, which comes last, is the one that says something."""
    return str(error).rpartition("Minor")[2].partition(": ")[2] or str(error)
