"""A Kerberos realm and a certificate authority, each with all of its files in one folder."""

import os
import subprocess
from pathlib import Path

REALM = "HOWDAH.TEST"
PRINCIPAL = f"ada.lovelace@{REALM}"
USER = "ada"  # Only the cluster's rules say so.
STORE_PASSWORD = "store-password"

KDC_JARS = {
    "org.apache.hadoop:hadoop-minikdc:3.4.2": (
        "d249b7f171b2e44715c25e3ac8a450c60df13fcfd53f108caf4ea93bc4ad187c"
    ),
    **{
        f"org.apache.kerby:{name}:2.0.3": sha256
        for name, sha256 in {
            "kerb-admin": "75d8f752bd11269bf0c81f7353f088dedb1807a4bf49673b7c954bc4966bce8d",
            "kerb-client": "7bdd35366f17b5f213920cc065e27dd51a5d600cfed7d481d15e1f900fec2165",
            "kerb-common": "99eeaaa54c3c60d8559e9ef683b64c007d8e060997ed150a33d4b80d58781205",
            "kerb-identity": "1674b85cc3c3f3a353064b7f38624dcea0f4b27fa57019592bf724832cd8e9a4",
            "kerb-server": "4864f595851380fc0bb6295c228c7f71ef9b64cab73a8777d5426855da6dbc93",
            "kerb-simplekdc": "5d6e018222ea62b502d6443f2cfcf46e763804d4beee1648819c61bd7fc69a48",
            "kerby-xdr": "fce44a52fd2f5577f7bd82461429798af1b0ba92bf30739cb450a9c040833a89",
        }.items()
    },
}
_PRINCIPALS = [
    PRINCIPAL.partition("@")[0],
    *(f"{name}/localhost" for name in ("hdfs", "yarn", "mapred", "HTTP")),
]


class Realm:
    """The files of Hadoop's MiniKdc, and of its clients."""

    def __init__(self, folder, port):
        self.folder = Path(folder)
        self.keytab = self.folder / "all.keytab"
        self.configuration = self.folder / "krb5.conf"
        (self.folder / "work").mkdir(parents=True)
        (self.folder / "kdc.properties").write_text(
            f"org.name=HOWDAH\norg.domain=TEST\nkdc.bind.address=127.0.0.1\nkdc.port={port}\n"
            "min.ticket.lifetime=1\n"
        )
        self.configuration.write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\nudp_preference_limit = 1\n"
            "dns_lookup_kdc = false\ndns_lookup_realm = false\ndns_uri_lookup = false\n"
            'dns_canonicalize_hostname = false\nrdns = false\nqualify_shortname = ""\n'
            f"[realms]\n{REALM} = {{\nkdc = 127.0.0.1:{port}\n}}\n"
        )

    @property
    def kdc_arguments(self):
        files = [self.folder / "work", self.folder / "kdc.properties", self.keytab]
        return ["org.apache.hadoop.minikdc.MiniKdc", *map(str, files), *_PRINCIPALS]

    def environment(self, cache):
        """The variables that keep Kerberos to this realm, and to the tickets in `cache`."""
        return {
            "KRB5_CONFIG": str(self.configuration),
            "KRB5CCNAME": f"FILE:{cache}",
            "KRB5_CLIENT_KTNAME": f"FILE:{self.folder}/no.keytab",
        }

    def kinit(self, principal=PRINCIPAL):
        """Put a ticket in the cache that the environment names, as `kinit -k` would."""
        import gssapi

        assert str(self.folder) in os.environ["KRB5_CONFIG"]
        name = gssapi.Name(principal, gssapi.NameType.kerberos_principal)
        store = {"client_keytab": str(self.keytab), "ccache": f"MEMORY:{os.urandom(8).hex()}"}
        ticket = gssapi.Credentials(name=name, usage="initiate", store=store)
        ticket.store({"ccache": os.environ["KRB5CCNAME"]}, usage="initiate", overwrite=True)


def make_authority(folder):
    """Write ca.pem, and localhost.pem, .key and .p12 with a certificate that it has signed."""
    folder.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in [
        f"{request} -subj /CN=authority -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
        f"{request} -subj /CN=localhost -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
        "-addext subjectAltName=DNS:localhost -keyout localhost.key -out localhost.pem",
        "pkcs12 -export -in localhost.pem -inkey localhost.key -certfile ca.pem "
        f"-passout pass:{STORE_PASSWORD} -out localhost.p12",
    ]:
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"
