"""Finds the cluster and the file systems of a run."""

from typing import Any

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_mapreduce import hookspecs
from howdah_mapreduce.storage.files import Files, root_of


def find_cluster(runtime: Runtime, id: str) -> Any:
    """Build what `--on` names."""
    try:
        component = runtime.component(id)
    except HowdahError as error:
        raise HowdahError(f"{error}\nA sandbox is a component only while it is up.") from None
    cluster = runtime.lookup(id) if component.type.endswith(".configuration") else None
    if not hasattr(cluster, "engine"):
        raise HowdahError(f"--on needs a cluster's configuration, but {id} is a {component.type}.")
    return cluster


def whereabouts(runtime: Runtime, on: str | None) -> dict[str, Any]:
    """Say how to find a run's clusters again: they are looked up anew, and never recorded."""
    catalog, home = runtime.catalog, runtime.home
    found: dict[str, Any] = {"home": str(home.file.parent), "addons": home.addons} if home else {}
    wanted = [on.partition("/")[0], runtime.component(on).module] if on else []
    for module in [*wanted, *catalog.checkouts]:
        spec, snapshot, _ = next(catalog.suppliers(module))
        types = (table["type"] for table in catalog.manifest(module).components.values())
        if module in wanted or any(type.endswith(".configuration") for type in types):
            if spec.name == "--repo":
                found |= {"repo": snapshot.location, "ref": spec.ref}
            elif spec.kind == "workspace":
                found["workspace"] = spec.url
    return found


def file_systems(runtime: Runtime, cluster: Any) -> Files:
    """Return the file systems that the add-ons offer."""

    def connect(url: str) -> Any:
        scheme = root_of(url).partition(":")[0] or "file"
        offered = runtime.plugins.load(hookspecs.howdah_file_systems, "file system", scheme)
        return offered(url, runtime, cluster)

    return Files(connect)
