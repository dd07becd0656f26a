"""A real Spark for tests, on loopback. Other folders import these fixtures into their conftest."""

import io
import logging
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import py4j
import pyspark
import pytest
from pyspark.java_gateway import launch_gateway

from howdah.cli import main
from tests.hadoop.conftest import sandbox, shared_sandbox, user_jars  # noqa: F401
from tests.support import GitRepository, write

LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}
# Short runs gain nothing from the optimising compiler, which would compete with them for cores.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
CLUSTERS = """
    [components.spark]
    type = "spark.configuration"
    master = "local[2]"

    [components.spark-hdfs]
    type = "spark.configuration"
    master = "local[2]"
    staging = "hdfs:///tmp/spark-staging"
"""

_SHARED = pytest.StashKey()
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def running_spark(folder, conf):
    """Keep a context active, with two executor processes whose Python has no Howdah."""
    # Executors work in a folder of Spark's home, which would otherwise be in site-packages.
    (home := folder / "home").mkdir()
    for name in ("bin", "jars"):
        (home / name).symlink_to(Path(pyspark.__path__[0], name))
    (home / "RELEASE").touch()
    venv.create(bare := folder / "python", symlinks=True)
    for package in (pyspark, py4j):
        site = sysconfig.get_path("purelib", "venv", {"base": bare})
        Path(site, package.__name__).symlink_to(package.__path__[0])
    settings = {"spark.master": "local-cluster[2,1,1024]", "spark.app.name": "tests"}
    settings = [*(settings | LOOPBACK | conf).items()]
    with ExitStack() as stack:
        log = stack.enter_context(open(folder / "spark.log", "wb"))
        with pytest.MonkeyPatch.context() as patch, _keeping_signals():
            patch.setenv("SPARK_HOME", str(home))
            patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
            patch.setenv("PYSPARK_PYTHON", f"{bare}/bin/python")
            patch.delenv("PYTHONPATH", raising=False)
            options = {"stdout": log, "stderr": log, "cwd": folder}
            gateway = launch_gateway(pyspark.SparkConf().setAll(settings), options)
            stack.callback(gateway.proc.communicate)
            stack.callback(gateway.close)
            context = pyspark.SparkContext(
                gateway=gateway, conf=pyspark.SparkConf().setAll(settings)
            )
        yield stack.enter_context(context)


@pytest.fixture(scope="session")
def shared_spark(request, tmp_path_factory):
    """The active context of this process: started once, however many folders import this."""
    config = request.config
    if _SHARED not in config.stash:
        config.add_cleanup((stack := ExitStack()).close)
        conf = {f"spark.{who}.extraJavaOptions": QUICK_JVM for who in ("driver", "executor")}
        folder = tmp_path_factory.mktemp("spark")
        config.stash[_SHARED] = stack.enter_context(running_spark(folder, conf))
    return config.stash[_SHARED]


@pytest.fixture
def spark(shared_spark, isolation, tmp_path_factory, monkeypatch):
    """The shared context, and a home that has `clusters/spark` and `clusters/spark-hdfs`."""
    home = tmp_path_factory.getbasetemp() / "spark-home"
    if not home.exists():
        GitRepository(home / "clusters").commit({"clusters/module.toml": CLUSTERS})
        write(home, {"howdah.toml": '[repositories.clusters]\nurl = "clusters"\nref = "main"\n'})
    monkeypatch.setenv("HOWDAH_HOME", str(home))
    return shared_spark


def run_here(*args, status=0):
    """Do as `run_howdah` does, but in this process, where the command finds the shared context."""
    logger, out, err = logging.getLogger("howdah"), io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, _keeping_signals():
        patch.setattr(sys, "argv", ["howdah", *map(str, args)])
        patch.setattr(logger, "handlers", [])
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exit:
            main()
    logger.setLevel(logging.NOTSET)
    done = subprocess.CompletedProcess(args, exit.value.code or 0, out.getvalue(), err.getvalue())
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


@contextmanager
def _keeping_signals():
    handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
