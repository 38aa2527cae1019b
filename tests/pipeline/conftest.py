import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from tests.pipeline.tables import clone_before_results, offline, start_table_study, write_download
from tests.studies import commit, copy_study, run


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished and committed study of tables, shared by all workers. Never change it."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if base.name.startswith("popen-") else base) / "tables"
    with FileLock(f"{shared}.lock"):
        if not shared.exists():
            shared.mkdir()
            study = start_table_study(shared / "study", write_download(shared / "download"))
            run(study, "dvc", "repro", **offline(study))
            commit(study)
    return shared / "study"


@pytest.fixture
def study(finished, tmp_path):
    """A copy of that study, with its own copy of the raw data."""
    copy = copy_study(finished, tmp_path / "study")
    (copy / "data/raw").unlink()
    (copy / "data/raw").symlink_to(write_download(tmp_path / "download"))
    return copy


@pytest.fixture
def fresh(finished, tmp_path):
    """That study before its first run."""
    return clone_before_results(finished, tmp_path / "fresh")


@pytest.fixture
def items(tmp_path):
    """A folder in which `python -m plugins.items` runs."""
    folder = tmp_path / "items"
    (folder / "plugins").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("items.py"), folder / "plugins")
    return folder
