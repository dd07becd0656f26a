"""The component types that the core itself provides."""

from collections.abc import Mapping

import msgspec

from howdah.component import Component, ComponentType
from howdah.errors import CODE_FAULTS, HowdahError
from howdah.runtime import Runtime


class _LinkSettings(msgspec.Struct):
    target: str


class Link(ComponentType):
    """Stands for its target. Lookups follow it, so it is never built."""

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        target = component.settings(_LinkSettings).target
        return {"target": target, "stands for": runtime.component(component.id).id}


class Addon(ComponentType):
    """A Python file of hooks."""

    def build(self, component: Component, runtime: Runtime) -> object:
        return runtime.boot(component.id).load(component, "plugin")

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        try:
            hooks = self.build(component, runtime)
        except CODE_FAULTS as error:
            raise HowdahError(f"The add-on {component.id} is broken: {error}") from error
        implemented = [name for name, value in vars(hooks).items() if hasattr(value, "howdah_impl")]
        return {"accepts howdah": component.table["howdah"], "hooks": implemented}
