"""Installed add-ons, and add-ons that live in repositories."""

import textwrap
from pathlib import Path

import pytest

from howdah import HowdahError, Runtime
from tests.core.modules import home, module
from tests.support import write


def greeter(package, command="greet"):
    return textwrap.dedent(f"""
        import click, howdah

        @click.command()
        def greet():
            click.echo("hello from {package}")

        @howdah.hookimpl
        def howdah_commands():
            return {{"{command}": "{package}:greet"}}
    """)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a distribution with one entry point, for subprocesses."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    write(".", module("jobs"))

    def install(package, code, name=None):
        info = {
            "METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n",
            "entry_points.txt": f"[howdah]\n{name or package} = {package}\n",
        }
        write(f"site/{package}-1.dist-info", info)
        write("site", {f"{package}.py": code})

    return install


def test_an_add_on_is_found_as_soon_as_it_is_installed(install, howdah):
    install("first", "")
    howdah("greet", status=2)
    install("extra", greeter("extra"))
    assert howdah("greet").stdout == "hello from extra\n"
    assert "extra\n  commands: greet\n" in howdah("addons").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "import no_such_library",
        "syntax error",
        "import sys; sys.exit('needs a licence')",
        "import howdah\n@howdah.hookimpl\ndef howdah_commands(): 1 / 0",
        "import howdah\n@howdah.hookimpl\ndef howdah_commands(): return ['greet']",
        "import howdah\n@howdah.hookimpl\ndef howdah_commands(surprise): pass",
    ],
)
def test_a_broken_add_on_is_named_and_spoils_only_what_needs_it(install, howdah, code):
    install("extra", code)
    assert "jobs/main" in howdah("list").stdout
    assert "extra\n  BROKEN" in howdah("addons").stdout
    assert "The add-on extra is broken" in howdah("greet", status=2).stderr


def test_a_command_that_cannot_load_leaves_the_help_whole(install, howdah):
    install("extra", greeter("absent"))
    assert "Unavailable" in howdah("--help").stdout
    assert "extra can't load its command 'greet'" in howdah("greet", "-x", status=2).stderr


def test_a_name_clash_is_an_error_even_with_a_built_in(install, howdah):
    install("extra", greeter("extra", "show"))
    assert "core and extra both offer the command 'show'" in howdah("show", status=2).stderr
    howdah("list")


def test_two_distributions_with_one_entry_point_name(install, howdah):
    install("one", greeter("one"), name="extra")
    install("two", greeter("two"), name="extra")
    assert "both claim this name" in howdah("greet", status=2).stderr


def test_an_addon_component_is_loaded_only_when_the_home_asks(repo, howdah):
    code = """
        import howdah

        open("loaded", "w").close()

        class Note(howdah.ComponentType):
            def build(self, component, runtime):
                return component.table["text"]

        @howdah.hookimpl
        def howdah_component_types():
            return {"note": "tools.job:Note"}

        @howdah.hookimpl
        def howdah_commands():
            return {"du": "howdah.cli.cache:size"}
    """
    notes = {"notes/module.toml": '[components.a]\ntype = "note"\ntext = "hi"'}
    repo.commit({**module("tools", code), **notes})
    write(".", home(repo=1))
    howdah("du", status=2)
    assert "Unknown type 'note'" in howdah("show", "notes/a", status=2).stderr
    assert not Path("loaded").exists()
    write(".", home('addons = ["tools/main"]', repo=1))
    assert "in all" in howdah("du").stdout
    assert Runtime().lookup("notes/a") == "hi"
    assert set(Runtime().resolve("notes/a").modules) == {"notes", "tools"}


@pytest.mark.parametrize(("accepts", "message"), [("<0.1", "accepts Howdah <0.1"), ("1", "range")])
def test_an_addon_component_for_another_version_is_never_imported(accepts, message):
    write(".", module("tools", "1 / 0", accepts=accepts))
    with pytest.raises(HowdahError, match=message):
        Runtime().lookup("tools/main")


def test_a_broken_addon_component_is_named(repo, howdah):
    repo.commit({**module("tools", "1 / 0"), **module("jobs")})
    write(".", home('addons = ["tools/main"]', repo=1))
    assert "tools/main\n  BROKEN: division by zero" in howdah("addons").stdout
    howdah("show", "jobs/main")
