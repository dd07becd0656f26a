"""A module imports only itself and what it declares."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import howdah
from howdah import HowdahError, Runtime
from howdah.importer import UndeclaredImport
from tests.core.modules import module
from tests.support import write


def load(code, requires=(), **files):
    write(".", {**module("jobs", code, requires=requires)})
    write("jobs", {f"{name}.py": text for name, text in files.items()})
    return Runtime().lookup("jobs/main")


def test_itself_the_standard_library_and_howdah_are_allowed():
    write("jobs", {"deep/er.py": "c = 3"})
    code = "import json, howdah\nfrom . import a\nfrom jobs.b import b\nfrom jobs.deep.er import c"
    job = load(code, __init__="a = 1", b="b = 2")
    assert (job.a, job.b, job.c) == (1, 2, 3)


def test_two_modules_may_each_have_a_job_py():
    write(".", {**module("one", "n = 1"), **module("two", "n = 2")})
    runtime = Runtime()
    assert [runtime.lookup(f"{name}/main").n for name in ("one", "two", "one")] == [1, 2, 1]


@pytest.mark.parametrize(
    "code",
    ["import util", "from util.job import *", "import importlib as i; i.import_module('util')"],
)
def test_an_undeclared_module_names_the_line_to_add(code):
    write(".", {**module("util"), **module("base")})
    with pytest.raises(UndeclaredImport, match=r'requires = \["base", "util"\]'):
        load(code, ["base"])


@pytest.mark.parametrize("code", ["import base", "import importlib as i; i.import_module('base')"])
def test_a_requirements_requirement_is_not_declared_though_it_is_loaded(code):
    write(".", {**module("util", "import base", requires=["base"]), **module("base")})
    with pytest.raises(UndeclaredImport, match=r'requires = \["util", "base"\]'):
        load(f"import util.job\n{code}", ["util"])


@pytest.mark.parametrize(
    "code",
    ["import pytest", "__import__('pytest')", "import importlib as i; i.import_module('pytest')"],
)
def test_a_package_that_only_the_submitter_has_is_refused(code):
    with pytest.raises(UndeclaredImport, match=r'dependencies = \["pytest"\]'):
        load(code)


def test_the_guard_holds_in_functions_and_allows_optional_imports():
    job = load("try: import pytest\nexcept ImportError: pytest = None\ndef f(): import click")
    assert job.pytest is None
    with pytest.raises(UndeclaredImport):
        job.f()


def test_the_rest_of_importlib_works():
    code = """
        import importlib.resources, importlib.util as util
        from importlib import import_module
        text = importlib.resources.files("jobs").joinpath("helper.py").read_text()
        found = import_module(".helper", "jobs").x, util.find_spec("json").name
    """
    job = load(code, helper="x = 1")
    assert (job.text, job.found) == ("x = 1", (1, "json"))


def test_a_bare_import_of_a_sibling_file_says_what_to_write():
    with pytest.raises(UndeclaredImport, match="from jobs import helper"):
        load("import helper", helper="")


def test_a_package_that_the_program_imported_itself_is_not_replaced(monkeypatch):
    monkeypatch.setitem(sys.modules, "jobs", sys)
    with pytest.raises(HowdahError, match="already imported"):
        load("")


def test_no_bytecode_is_written_to_the_cache(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    folder = Path(load("").__file__).parent
    assert sorted(path.name for path in folder.iterdir()) == ["job.py", "module.toml"]


def test_a_task_boots_from_a_lock_with_the_standard_library_alone():
    write(".", {**module("jobs", "from util.job import x", requires=["util"])})
    write(".", module("util", "x = 7"))
    runtime = Runtime()
    task = (
        f"import pickle, sys; sys.path.append({str(Path(howdah.__file__).parent.parent)!r})\n"
        "from howdah.embedded import EmbeddedRuntime\n"
        "runtime = EmbeddedRuntime(*pickle.load(sys.stdin.buffer))\n"
        "print(runtime.load(runtime.component('jobs/main'), 'plugin').x)"
    )
    booted = pickle.dumps(runtime.provide(runtime.resolve("jobs/main")))
    assert subprocess.check_output([sys.executable, "-IS", "-c", task], input=booted) == b"7\n"


def test_a_task_sees_only_the_components_of_its_lock():
    write(".", {**module("jobs"), **module("other")})
    with pytest.raises(HowdahError, match=r"add 'other' to `requires` in jobs/module\.toml"):
        Runtime().boot("jobs/main").component("other/main")
