"""Small modules, and ways to see what a runtime makes of them."""

from howdah import Runtime


def module(value="1", folder="jobs"):
    return {f"{folder}/module.toml": '[components.a]\ntype = "note"\n', f"{folder}/value": value}


def value(*where, name="jobs", **options):
    return (Runtime(*where, **options).folder(name) / "value").read_text()


def locked(*where, name="jobs", **options):
    return Runtime(*where, **options).resolve(f"{name}/a").modules[name]


def names(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
