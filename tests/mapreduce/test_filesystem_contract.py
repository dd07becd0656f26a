import pytest

from howdah_mapreduce.storage.localfs import LocalFileSystem
from tests.mapreduce.filesystem_contract import FileSystemContract


class TestLocalFileSystem(FileSystemContract):
    @pytest.fixture
    def fs(self):
        return LocalFileSystem()

    @pytest.fixture
    def root(self, fs, tmp_path):
        return fs.absolute(str(tmp_path))
