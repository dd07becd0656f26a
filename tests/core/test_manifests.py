"""Manifests, module names and component ids."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError, Runtime
from howdah.manifest import parse_manifest
from tests.core.modules import links, module
from tests.support import write

GOOD = '[components.a]\ntype = "note"\ndescription = "Café."\n'


@pytest.mark.parametrize("saved", [GOOD.encode("utf-8-sig"), GOOD.replace("\n", "\r\n").encode()])
def test_a_bom_and_crlf_change_nothing(saved):
    write(".", {"jobs/module.toml": saved})
    assert Runtime().component("jobs/a").description == "Café."


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('require = ["a"]', "Did you mean 'requires'"),
        ('[component.a]\ntype = "x"', "Did you mean 'components'"),
        ('[components.a]\ntpye = "x"', "Did you mean 'type'"),
        ("[components.a]", "add a line `type"),
        ("[components.a]\ntype = 3", "must be a string"),
        ('[components."a/b"]\ntype = "x"', "only letters"),
        ('requires = "a"', "for `requires`"),
        ("\nrequires = [a]", "line 2"),
        (GOOD.encode("utf-16"), "Save it as UTF-8"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * (2 << 20), "limit of 1 MiB", id="huge"),
    ],
)
def test_a_bad_manifest_says_where_and_what(manifest, message):
    write(".", {"jobs/module.toml": manifest})
    with pytest.raises(HowdahError, match=rf"(?=.*jobs/module\.toml).*{message}"):
        Runtime().component("jobs/a")


@given(st.binary() | st.text('[]{}=."\n,a1 ').map(str.encode))
def test_any_bytes_parse_or_are_refused(content):
    with suppress(HowdahError):
        assert isinstance(parse_manifest("jobs", content).components, dict)


WORDS = ["addon", "link", "jobs/a", "jobs/b", "jobs", "job", "job:x", ".job", "..", ">=0", "", "\0"]
VALUES = st.sampled_from([*map(json.dumps, WORDS), "1", "[]", "{}", '["jobs"]', "2024-01-01"])
TABLES = st.fixed_dictionaries(
    {"type": st.just('"addon"'), "plugin": VALUES, "howdah": st.just('">=0"') | VALUES}
) | st.fixed_dictionaries(
    {"type": st.just('"link"') | VALUES}, optional={"target": VALUES, "description": VALUES}
)


@given(TABLES, TABLES)
def test_any_declaration_is_described_or_refused(first, second):
    lines = []
    for name, table in {"a": first, "b": second}.items():
        lines += [f"[components.{name}]", *(f"{key} = {value}" for key, value in table.items())]
    write(".", {"jobs/module.toml": "\n".join(lines), "jobs/job.py": "x = 1"})
    runtime = Runtime()
    with suppress(HowdahError):
        component = runtime.catalog.find("jobs/a")
        assert runtime.component_type(component).describe(component, runtime)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "can't be imported") for name in ("my-jobs", "2024", "class", "a.b", "__main__")),
        *((name, "standard library") for name in ("json", "email")),
        *((name, "Howdah or one") for name in ("howdah", "howdah_extra", "click", "git", "hdfs")),
    ],
)
def test_names_that_would_not_import_or_would_shadow(name, message):
    write(".", module(name))
    with pytest.raises(HowdahError, match=message):
        Runtime().lookup(f"{name}/main")


@pytest.mark.slow
@given(st.text(max_size=12) | st.from_regex(r"jobs/?[a-z/]{0,3}", fullmatch=True))
def test_any_other_id_is_unknown(id):
    if not Path("jobs").exists():
        write(".", module("jobs"))
    with pytest.raises(HowdahError, match="Unknown component"):
        Runtime().component(id)


def test_links_lead_to_their_target_and_have_its_type():
    write(".", {**module("jobs", "x = 1"), **links("to", a="to/b", b="jobs/main")})
    runtime = Runtime()
    assert runtime.lookup("to/a", "addon").x == 1
    assert runtime.resolve("to/a").component == "jobs/main"
    with pytest.raises(HowdahError, match=r"but a mapreduce\.job is needed"):
        runtime.component("to/a", "mapreduce.job")


def test_links_that_lead_nowhere():
    write(".", {**module("jobs"), **links("to", a="to/b", b="to/a", c="jobs/mian")})
    with pytest.raises(HowdahError, match="to/a -> to/b -> to/a"):
        Runtime().component("to/a")
    with pytest.raises(HowdahError, match="Did you mean 'jobs/main'"):
        Runtime().component("to/c")
