"""Find a Java that suits a Hadoop line, and wrap it so that it listens on loopback only."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from howdah.errors import HowdahError
from howdah_hadoop.versions.line import Line, java_version

_AGENT_SHA256 = "50229f0bedd69330aa3889ce73a3c317f55b467c43111aaac2059fb805a4c1fc"
AGENT = {"org.jboss.byteman:byteman:4.0.26": _AGENT_SHA256}
# Servers and application masters mostly wait, so they give up peak speed for a quick start.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")

_RULES = Path(__file__).with_name("loopback.btm")
_INSTALLED = ("usr/lib/jvm/*", "Library/Java/JavaVirtualMachines/*/Contents/Home")


@dataclass(frozen=True)
class Java:
    program: Path
    version: int

    @property
    def opens(self) -> tuple[str, ...]:
        """The flags that let Hadoop's libraries reflect on the JDK."""
        return ("--add-opens=java.base/java.lang=ALL-UNNAMED",) if self.version > 8 else ()


def find_java(line: Line) -> Java:
    """The first Java in the line's range: of $JAVA_HOME, the PATH, or the usual folders."""
    oldest, newest = line.java
    unsuitable = []
    for program in dict.fromkeys(_candidates()):
        version = _version(program)
        if version and oldest <= version <= newest:
            return Java(program, version)
        unsuitable.append(f"Java {version or 'that does not start'} at {program}")
    raise HowdahError(
        f"The servers of Hadoop {line.name} need Java {line.java_range}, but this machine has "
        f"{', '.join(unsuitable) or 'none'}. Install one, and set JAVA_HOME to its folder."
    )


def write_loopback_java(home: Path, java: Java, agent: Path) -> None:
    """Make `home` a JAVA_HOME whose JVMs can listen on loopback only.

    YARN starts containers with $JAVA_HOME/bin/java, so this holds whatever options a job sets.
    MapReduce tasks listen on nothing, and are spared the agent's start-up time.
    """
    (home / "bin").mkdir(parents=True)
    jar = shutil.copyfile(agent, home / "agent.jar")
    rules = shutil.copyfile(_RULES, home / _RULES.name)
    plain = [str(java.program), "-Djava.net.preferIPv4Stack=true"]
    confined = [
        *plain,
        f"-Xbootclasspath/a:{jar}",
        f"-javaagent:{jar}=script:{rules}",
        "-Dorg.jboss.byteman.skip.overriding.rules",
    ]
    script = home / "bin" / "java"
    script.write_text(
        "#!/bin/sh\n"
        'case " $* " in\n'
        f'  *" org.apache.hadoop.mapred.YarnChild "*) exec {shlex.join(plain)} "$@" ;;\n'
        f'  *) exec {shlex.join(confined)} "$@" ;;\n'
        "esac\n"
    )
    script.chmod(0o700)


def _candidates() -> Iterator[Path]:
    homes = [Path(home) for home in [os.environ.get("JAVA_HOME")] if home]
    programs = [*(home / "bin" / "java" for home in homes), shutil.which("java")]
    for pattern in _INSTALLED:
        programs += sorted(Path("/").glob(f"{pattern}/bin/java"))
    return (Path(program).resolve() for program in programs if program and os.path.isfile(program))


def _version(program: Path) -> int | None:
    try:
        done = subprocess.run([program, "-version"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return java_version(done.stderr)
