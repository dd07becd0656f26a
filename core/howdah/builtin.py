"""The core's own component types and commands, offered like any add-on's."""

from howdah.hookspecs import hookimpl


@hookimpl
def howdah_component_types() -> dict[str, str]:
    return {"addon": "howdah.builtin_types:Addon", "link": "howdah.builtin_types:Link"}


@hookimpl
def howdah_commands() -> dict[str, str]:
    return {
        "addons": "howdah.cli.addons:addons",
        "cache": "howdah.cli.cache:cache",
        "check": "howdah.cli.browse:check",
        "list": "howdah.cli.browse:list_components",
        "show": "howdah.cli.browse:show",
    }
