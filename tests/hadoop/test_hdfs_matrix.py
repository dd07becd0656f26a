"""The file-system contract on the other Hadoop lines, whose WebHDFS servers differ."""

import uuid

import pytest

from howdah.runtime import Runtime
from howdah_hadoop.connect import connect
from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines
from tests.hadoop.conftest import running_sandbox
from tests.mapreduce.filesystem_contract import FileSystemContract

pytestmark = [pytest.mark.cluster, pytest.mark.matrix]


@pytest.fixture(scope="module", params=[line for line in built_in_lines() if line != DEFAULT_LINE])
def other_sandbox(request, tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("sandbox"), request.param) as sandbox:
        yield sandbox


class TestContract(FileSystemContract):
    @pytest.fixture
    def fs(self, other_sandbox, monkeypatch):
        monkeypatch.setenv("HOWDAH_STATE", str(other_sandbox.state))
        return connect(other_sandbox.cluster.hdfs, Runtime(), None)

    @pytest.fixture
    def root(self, fs):
        folder = fs.absolute(f"/{uuid.uuid4().hex}")
        fs.make_folder(folder)
        return folder
