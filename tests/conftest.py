import os
from pathlib import Path

import pytest
from hypothesis import settings

from alzfuse.core.process import ONE_THREAD

os.environ.update(ONE_THREAD, DVC_NO_ANALYTICS="1", AWS_EC2_METADATA_DISABLED="true")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans and tables; see docs/architecture.md."""
    if not os.environ.get("ALZFUSE_TEST_DATA"):
        pytest.skip("needs real data: set ALZFUSE_TEST_DATA")
    return Path(os.environ["ALZFUSE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A finished and committed synthetic study, shared by all workers. Copy it to change it."""
    from filelock import FileLock

    from tests.studies import make_small_study

    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
    # Keeping it between runs saves minutes while working on anything after the branches.
    study = Path(os.environ.get("ALZFUSE_TEST_STUDY") or shared / "small_study")
    with FileLock(f"{study}.lock"):
        if not study.exists():
            make_small_study(study)
    return study
