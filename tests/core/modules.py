"""Modules that need only the core: their code is reached through components of type `addon`."""

import json


def module(name, code="", *, requires=(), accepts=">=0.1"):
    """Return the files of a module whose component `NAME/main` gives its job.py."""
    manifest = f"""
        requires = {json.dumps(list(requires))}
        [components.main]
        type = "addon"
        plugin = "job"
        howdah = "{accepts}"
        description = "About {name}."
    """
    return {f"{name}/module.toml": manifest, f"{name}/job.py": code}


def links(name, **targets):
    """Return the files of a module of links."""
    tables = (f'[components.{k}]\ntype = "link"\ntarget = "{v}"\n' for k, v in targets.items())
    return {f"{name}/module.toml": "".join(tables)}


def home(*lines, **priorities):
    """Return a home whose repositories are the folders of these names."""
    tables = (f'[repositories.{k}]\nurl = "{k}"\npriority = {v}' for k, v in priorities.items())
    return {"howdah.toml": "\n".join([*lines, *tables])}
