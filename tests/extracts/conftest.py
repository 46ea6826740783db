import pytest

from tests.extracts.loading import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
