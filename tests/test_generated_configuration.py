"""Generated homes, declarations and site files are used or refused, and never crash Howdah."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howdah import HowdahError, Runtime
from howdah_mapreduce.component import JobType
from tests.hadoop.sites import prop, site
from tests.support import write

pytestmark = pytest.mark.slow

ODD = ["", ".", "..", "~nobody-at-all", "a\0b", "-x", "a b", "é", "x" * 5000, "jobs/a", "a:b:c"]
texts = st.sampled_from([*map(json.dumps, ODD)])
others = st.sampled_from(["0", "-1", "1.5", "true", "[]", '[""]', "[1]", "{}", "2024-01-01"])
toml_values = texts | others
quick = settings(max_examples=150)


def tables(*keys, **required):
    found = st.fixed_dictionaries(required, optional=dict.fromkeys(keys, toml_values))
    return found.map(lambda table: "".join(f"{key} = {value}\n" for key, value in table.items()))


@quick
@given(
    st.just("") | tables(workspace=texts) | tables("workspace", "addons"),
    tables(url=texts, path=texts, ref=texts, kind=st.sampled_from(['"git"', '"folder"']))
    | tables("url", "ref", "path", "priority", "kind"),
)
def test_any_home(top, repository):
    write(".", {"howdah.toml": f"{top}[repositories.one]\n{repository}"})

    with suppress(HowdahError):
        runtime = Runtime(offline=True)  # So that no generated URL is ever contacted.
        assert runtime.plugins.installed
        assert runtime.components() == []


@quick
@given(
    st.one_of(
        tables("class", "params", "inputs", "reducers", "memory", type=st.just('"mapreduce.job"')),
        tables("mapper", "reducer", "env", "params", type=st.just('"streaming.job"')),
        tables("version", "python", "conf_dir", type=st.just('"hadoop.configuration"')),
        tables("master", "conf", type=st.just('"spark.configuration"')),
    )
)
def test_any_declaration(table):
    write("jobs", {"module.toml": f"[components.a]\n{table}", "a/core-site.xml": site()})

    with suppress(HowdahError):
        component = (runtime := Runtime()).component("jobs/a")
        kind = runtime.component_type(component)
        assert (
            kind.defaults(component)
            if isinstance(kind, JobType)
            else kind.describe(component, runtime) is not None
        )


KEYS = [
    "fs.defaultFS",
    "dfs.nameservices",
    "dfs.ha.namenodes.ns",
    "dfs.namenode.http-address",
    "dfs.namenode.http-address.ns.a",
    "dfs.http.policy",
    "yarn.resourcemanager.hostname",
    "yarn.resourcemanager.webapp.address",
    "yarn.resourcemanager.ha.enabled",
    "yarn.resourcemanager.ha.rm-ids",
    "mapreduce.framework.name",
    "mapreduce.jobhistory.webapp.address",
    "hadoop.security.authentication",
    "hadoop.security.sensitive-config-keys",
]
VALUES = ["hdfs://ns", "hdfs://[", "hdfs://h:x", "h:99999", ":", "ns", "a,b", "true", "yarn", "("]
properties = st.builds(
    prop,
    st.sampled_from(KEYS),
    st.sampled_from([*VALUES, "", "${", "${env.}", *(f"${{{key}}}x" for key in KEYS[:3])]),
)


@quick
@given(st.lists(properties, max_size=8).map(lambda found: site(*found).encode()), st.data())
def test_any_site_file(content, data):
    if data.draw(st.booleans()):
        at = data.draw(st.integers(0, len(content)))
        content = content[:at] + data.draw(st.binary(max_size=3)) + content[at + 1 :]
    manifest = '[components.a]\ntype = "hadoop.configuration"\n'
    write("jobs", {"module.toml": manifest, "a/core-site.xml": content})

    with suppress(HowdahError):
        component = (runtime := Runtime()).component("jobs/a")
        assert runtime.component_type(component).describe(component, runtime)
