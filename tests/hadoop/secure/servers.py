"""A real Hadoop on loopback with Kerberos, HTTPS alone, and two of each master."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from howdah.errors import HowdahError
from howdah_hadoop.cluster import HadoopCluster, Settings
from howdah_hadoop.sandbox import processes
from howdah_hadoop.sandbox.files import class_path, write_class_path
from howdah_hadoop.sandbox.java import AGENT, QUICK_START, find_java, write_loopback_java
from howdah_hadoop.sandbox.servers import server_classes
from howdah_hadoop.sandbox.site import free_ports, site_settings, write_site_files
from howdah_hadoop.sitefiles import read_site_files
from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines
from howdah_hadoop.versions.jars import fetch_jars
from howdah_hadoop.yarn.rest import Yarn
from tests.hadoop.secure.realm import KDC_JARS, REALM, STORE_PASSWORD, USER, Realm, make_authority
from tests.hadoop.sites import site_of

NAMESERVICE = "vault"
IDS = ("one", "two")

_START_SECONDS = 240
_ID_KEYS = {"namenode": "dfs.ha.namenode.id", "resourcemanager": "yarn.resourcemanager.ha.id"}
_ADMINS = {
    "namenode": "org.apache.hadoop.hdfs.tools.DFSHAAdmin",
    "resourcemanager": "org.apache.hadoop.yarn.client.cli.RMAdminCLI",
}
# With Kerberos, Hadoop checks who owns a node's local files with a native library that Maven lacks.
_WITHOUT_NATIVE_CODE = """
RULE local files without libhadoop
CLASS org.apache.hadoop.security.UserGroupInformation
METHOD isSecurityEnabled
AT ENTRY
IF callerMatches("SecureIOUtils.*", true)
DO RETURN false
ENDRULE
"""


class SecuredCluster:
    """It starts with the masters called "one". A spare starts when it is asked for."""

    def __init__(self, folder, line=DEFAULT_LINE):
        self.folder = Path(folder)
        self.site = self.folder / "site"
        self.realm = Realm(self.folder / "realm", *free_ports(1))
        self.ca = make_authority(self.folder / "tls")
        self._servers = {}
        self._superuser_tickets = self.realm.folder / "superuser.tickets"
        self._kdc_jars = fetch_jars(built_in_lines()[DEFAULT_LINE].servers | KDC_JARS)
        line = built_in_lines()[line]
        self._java = find_java(line)
        agent, *jars = fetch_jars(AGENT | line.servers)
        write_class_path(self.folder, jars)
        write_loopback_java(self.folder / "java", self._java, agent)
        with (self.folder / "java" / "loopback.btm").open("a") as rules:
            rules.write(_WITHOUT_NATIVE_CODE)
        plain = site_settings(self.folder, self._java) | line.settings
        self.settings = _highly_available(plain, self.folder) | _secured(self.realm.keytab)
        for conf in (self.folder / "conf", self.site):
            write_site_files(conf, self.settings)
        self._write_java_stores()
        (self.folder / "logs").mkdir()

    def client(self):
        """The cluster as Howdah sees it."""
        return HadoopCluster("secured", read_site_files(self.site), Settings(ca_file=str(self.ca)))

    def start(self):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.realm.environment(self._superuser_tickets).items():
                patch.setenv(name, value)
            self._start()

    def _start(self):
        self._servers["kdc"] = self._spawn("kdc", *self.realm.kdc_arguments)
        self._wait("the KDC", lambda: "MiniKdc Running" in self.log("kdc"))
        self.realm.kinit(f"hdfs/localhost@{REALM}")
        self._start_master("resourcemanager", "one")
        options = [f"-D{_ID_KEYS['namenode']}=one", "-format", "-nonInteractive"]
        self._run("namenode-one", server_classes(1)["namenode"], *options)
        data = self.folder / "data"
        shutil.copytree(data / "namenode-one" / "dfs", data / "namenode-two" / "dfs")
        self._start_master("namenode", "one")
        for name in ("datanode1", "nodemanager1"):
            self._servers[name] = self._spawn(name, server_classes(1)[name])
        self.activate("one")
        self._make_folders()
        history = server_classes(1)["historyserver"]
        self._servers["historyserver"] = self._spawn("historyserver", history)
        hdfs, yarn = self.client().file_system(), Yarn(self.client())
        self._wait("the DataNode", lambda: hdfs.publish("/tmp/ready", b"ready"))
        self._wait("the NodeManager", lambda: yarn.get("metrics")["clusterMetrics"]["activeNodes"])
        assert processes.exposed_addresses(self.folder) == []

    def start_spares(self):
        for kind in _ID_KEYS:
            self._start_master(kind, "two")
        self._wait_for_masters("two")

    def kill_masters(self, id):
        for kind in _ID_KEYS:
            server = self._servers.pop(f"{kind}-{id}")
            server.kill()
            server.wait()

    def activate(self, id):
        """Do what a failover controller would."""
        self._wait_for_masters(id)
        # Without the option, they would first spend long on asking the other master.
        order = ["-transitionToActive", "--forceactive", id]
        admins = {kind: self._spawn(f"admin-{kind}", it, *order) for kind, it in _ADMINS.items()}
        for kind, admin in admins.items():
            assert admin.wait(_START_SECONDS) == 0, self.log(f"admin-{kind}")[-3000:]

    def stop(self):
        processes.end_processes(self.folder)
        for server in self._servers.values():
            server.wait()

    def log(self, name):
        return (self.folder / "logs" / f"{name}.log").read_text(errors="replace")

    def _start_master(self, kind, id):
        name, main = f"{kind}-{id}", server_classes(1)[kind]
        self._servers[name] = self._spawn(name, main, f"-D{_ID_KEYS[kind]}={id}")

    def _wait_for_masters(self, id):
        for kind, sign in {"namenode": "RPC up at", "resourcemanager": "Server listener"}.items():
            self._wait(kind, lambda name=f"{kind}-{id}", sign=sign: sign in self.log(name))

    def _make_folders(self):
        hdfs = self.client().file_system()
        for path in ("/tmp", "/user", "/tmp/hadoop-yarn", "/tmp/hadoop-yarn/staging"):
            hdfs.make_folder(path)
            hdfs.set_permission(path, 0o1777)
        hdfs.make_folder(f"/user/{USER}")
        hdfs._web.json("PUT", "SETOWNER", f"/user/{USER}", owner=USER)
        for path in ("history", "history/done_intermediate"):
            hdfs.make_folder(f"/tmp/hadoop-yarn/staging/{path}")
            hdfs.set_permission(f"/tmp/hadoop-yarn/staging/{path}", 0o1777)

    def _write_java_stores(self):
        tls = self.folder / "tls"
        keytool = [self._java.program.with_name("keytool"), "-importcert", "-noprompt"]
        options = ["-file", self.ca, "-keystore", tls / "trust.p12", "-storepass", STORE_PASSWORD]
        subprocess.run([*keytool, *options], check=True, capture_output=True)
        for side in ("server", "client"):
            settings = {
                f"ssl.{side}.{store}.{key}": value
                for store, file in {"keystore": "localhost.p12", "truststore": "trust.p12"}.items()
                for key, value in {"location": f"{tls}/{file}", "password": STORE_PASSWORD}.items()
            }
            (self.folder / "conf" / f"ssl-{side}.xml").write_text(site_of(settings))

    def _run(self, name, *arguments):
        assert self._spawn(name, *arguments).wait(_START_SECONDS) == 0, self.log(name)[-3000:]

    def _spawn(self, name, *arguments):
        (data := self.folder / "data" / name).mkdir(parents=True, exist_ok=True)
        logs, jars = self.folder / "logs", self._kdc_jars if name == "kdc" else []
        command = [
            *(f"{self.folder}/java/bin/java", *self._java.opens, *QUICK_START, "-Xmx512m"),
            *("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
            *(f"-Dhadoop.tmp.dir={data}", f"-Djava.io.tmpdir={data}"),
            *(f"-Dhadoop.log.dir={logs}", f"-Dyarn.log.dir={logs}/{name}"),
            *("-cp", ":".join([*map(str, jars), *class_path(self.folder)]), *arguments),
        ]
        environment = {
            "PATH": os.environ["PATH"],
            "JAVA_HOME": f"{self.folder}/java",
            "JAVA_TOOL_OPTIONS": f"-Djava.security.krb5.conf={self.realm.configuration}",
            "KRB5CCNAME": str(self._superuser_tickets if "admin" in name else data / "none"),
            processes.MARK: processes.mark_of(self.folder),
        }
        with (logs / f"{name}.log").open("wb") as log:
            return subprocess.Popen(
                command, cwd=data, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _wait(self, what, is_ready):
        deadline, problem = time.monotonic() + _START_SECONDS, None
        while time.monotonic() < deadline:
            for name, server in self._servers.items():
                assert server.poll() is None, f"{name} stopped:\n{self.log(name)[-3000:]}"
            try:
                if is_ready():
                    return
            except (OSError, HowdahError) as error:
                problem = error
            time.sleep(0.2)
        raise AssertionError(f"{what} did not start ({problem}). See {self.folder}/logs.")


def _highly_available(plain, folder):
    """Give each master's addresses to two, which share their state through a folder."""
    of_namenode = [f"dfs.namenode.{name}-address" for name in ("rpc", "http", "https")]
    of_manager = [
        f"yarn.resourcemanager.{name}address"
        for name in ("", "admin.", "resource-tracker.", "scheduler.", "webapp.", "webapp.https.")
    ]
    keys = [f"{key}.{NAMESERVICE}.{id}" for key in of_namenode for id in IDS]
    keys += [f"{key}.{id}" for key in of_manager for id in IDS]
    keys += [f"mapreduce.jobhistory.{name}address" for name in ("", "admin.", "webapp.https.")]
    (folder / "edits").mkdir()
    return {
        **{key: value for key, value in plain.items() if key not in of_namenode + of_manager},
        **{key: f"localhost:{it}" for key, it in zip(keys, free_ports(len(keys)), strict=True)},
        "fs.defaultFS": f"hdfs://{NAMESERVICE}",
        "dfs.nameservices": NAMESERVICE,
        f"dfs.ha.namenodes.{NAMESERVICE}": ",".join(IDS),
        "dfs.namenode.shared.edits.dir": f"file://{folder}/edits",
        f"dfs.client.failover.proxy.provider.{NAMESERVICE}": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
        "dfs.client.failover.sleep.max.millis": "1000",
        "dfs.client.failover.max.attempts": "120",
        "yarn.resourcemanager.ha.enabled": "true",
        "yarn.resourcemanager.ha.automatic-failover.enabled": "false",
        "yarn.resourcemanager.ha.rm-ids": ",".join(IDS),
        "yarn.resourcemanager.cluster-id": NAMESERVICE,
        "yarn.resourcemanager.recovery.enabled": "true",
        "yarn.resourcemanager.fs.state-store.uri": f"file://{folder}/applications",
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "500",
    }


def _secured(keytab):
    logins = {
        ("dfs.namenode.kerberos.principal", "dfs.namenode.keytab.file"): "hdfs/localhost",
        ("dfs.datanode.kerberos.principal", "dfs.datanode.keytab.file"): "hdfs/localhost",
        ("yarn.resourcemanager.principal", "yarn.resourcemanager.keytab"): "yarn/_HOST",
        ("yarn.nodemanager.principal", "yarn.nodemanager.keytab"): "yarn/localhost",
        ("mapreduce.jobhistory.principal", "mapreduce.jobhistory.keytab"): "mapred/localhost",
        **{
            (f"{web}.kerberos.principal", f"{web}.kerberos.keytab"): "HTTP/localhost"
            for web in ("dfs.web.authentication", "hadoop.http.authentication")
        },
    }
    return {
        **{principal: f"{name}@{REALM}" for (principal, _), name in logins.items()},
        **{key: str(keytab) for _, key in logins},
        "hadoop.security.authentication": "kerberos",
        "hadoop.security.auth_to_local": r"RULE:[1:$1]s/\..*// DEFAULT",
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "hadoop.user.group.static.mapping.overrides": "mapred=supergroup",
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.filter.initializers": (
            "org.apache.hadoop.security.AuthenticationFilterInitializer"
        ),
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "authentication",
        **{f"{it}.http.policy": "HTTPS_ONLY" for it in ("dfs", "yarn", "mapreduce.jobhistory")},
        "dfs.datanode.https.address": "localhost:0",
        "yarn.nodemanager.webapp.https.address": "localhost:0",
        "yarn.nodemanager.env-whitelist": "JAVA_HOME,JAVA_TOOL_OPTIONS,KRB5CCNAME,PATH",
        "mapreduce.shuffle.ssl.enabled": "true",
    }
