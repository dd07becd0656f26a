"""Add-ons that live in repositories, as components of the type `addon`."""

from collections.abc import Iterable

import msgspec

from howdah.component import Component
from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah.plugins import Plugins
from howdah.version import __version__


class _AddonSettings(msgspec.Struct):
    plugin: str
    howdah: str


def check_version(addon: Component) -> None:
    """Refuse an add-on that does not accept this version of Howdah."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    wanted = addon.settings(_AddonSettings).howdah
    try:
        accepted = SpecifierSet(wanted).contains(__version__, prereleases=True)
    except InvalidSpecifier:
        raise HowdahError(
            f'{addon.where}: {wanted!r} is no version range. Write howdah = ">={__version__}".'
        ) from None
    if not accepted:
        raise HowdahError(
            f"The add-on {addon.id} accepts Howdah {wanted}, but this is {__version__}. "
            "Use a ref of the add-on that accepts it, or install such a Howdah."
        )


def register_addons(
    plugins: Plugins, runtime: EmbeddedRuntime, addons: Iterable[Component]
) -> None:
    """Import add-ons' hooks from their locked modules."""
    for addon in addons:
        plugins.register(addon.id, runtime.load(addon, "plugin"))
