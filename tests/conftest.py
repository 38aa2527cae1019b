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
    """The folder of real scans and tables; see docs/development.md."""
    if not os.environ.get("ALZFUSE_TEST_DATA"):
        pytest.skip("needs real data: set ALZFUSE_TEST_DATA")
    return Path(os.environ["ALZFUSE_TEST_DATA"]).resolve()
