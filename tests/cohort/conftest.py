import pytest

from tests.cohort.downloads import Adni


@pytest.fixture
def adni(tmp_path):
    return Adni(tmp_path)
