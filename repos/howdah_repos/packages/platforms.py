"""Describes a platform to uv, and to the markers in requirements."""

from packaging.requirements import Requirement

from howdah.errors import HowdahError
from howdah.packages import Platform

_MANYLINUX = (17, 28, *range(31, 41))  # The minor versions of glibc 2 that uv has names for.
_MACHINES = {"x86_64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def uv_options(platform: Platform) -> list[str]:
    """Return the options that aim uv at a platform."""
    if platform == Platform.current():
        return []
    return ["--python-version", platform.python, "--python-platform", _uv_name(platform)]


def applies(requirement: Requirement, platform: Platform, extra: str = "") -> bool:
    """Tell whether a requirement's marker holds on a platform."""
    values = {"extra": extra}
    if platform != Platform.current():
        values |= {
            "python_version": platform.python,
            "python_full_version": f"{platform.python}.0",
            "implementation_version": f"{platform.python}.0",
            "sys_platform": platform.system,
            "platform_system": platform.system.capitalize(),
            "platform_machine": platform.machine,
        }
    return requirement.marker is None or requirement.marker.evaluate(values)


def _uv_name(platform: Platform) -> str:
    if machine := _MACHINES.get(platform.machine):
        if platform.system == "darwin":
            return f"{machine}-apple-darwin"
        if platform.system == "linux" and not platform.libc:
            return f"{machine}-unknown-linux-musl"
        if platform.system == "linux":
            glibc = int(platform.libc.split(".")[1])
            if loadable := [minor for minor in _MANYLINUX if minor <= glibc]:
                return f"{machine}-manylinux_2_{loadable[-1]}"
    raise HowdahError(
        f"Can't install packages for {platform} from here. "
        "Submit from a machine that has the same Python and system."
    )
