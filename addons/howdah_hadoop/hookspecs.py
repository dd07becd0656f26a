"""The hooks of the Hadoop add-on. Each returns `{name: "package.module:attribute"}`."""

# mypy: disable-error-code="empty-body"
from collections.abc import Mapping

from howdah.hookspecs import hookspec


@hookspec
def howdah_sandbox_services() -> Mapping[str, str]:
    """Offer subclasses of `howdah_hadoop.sandbox.service.Service`, for `sandbox up --NAME`."""


@hookspec
def howdah_cluster_checks() -> Mapping[str, str]:
    """Offer more for `cluster check` to do, as functions of type `howdah_hadoop.check.Check`."""
