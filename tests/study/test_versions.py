"""How many versions `alzfuse compare` allows for."""

import pytest

from alzfuse import Study
from alzfuse.study.folder import StudyFolder
from alzfuse.study.versions import count_tried, find_version
from tests.studies import commit


@pytest.mark.parametrize(
    "names",
    [
        ["HEAD~4", "HEAD"],
        ["HEAD", "HEAD~1", "HEAD~4"],
        ["HEAD", "workspace", "HEAD~4"],
        ["HEAD~2", "HEAD", "HEAD~4"],
    ],
)
def test_every_commit_between_the_given_ones_counts(tmp_path, names):
    study = StudyFolder(Study.create(tmp_path / "study", preset="demo").path)
    for number in range(6):
        (study.root / "dvc.lock").write_text(f"result {number}")
        commit(study.root)
    versions = [find_version(study, name, []) for name in names]
    assert count_tried(study, versions, []) == 4
