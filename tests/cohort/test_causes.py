"""Faults that are told by their true cause, in every format."""

from itertools import permutations

import pytest

from alzfuse.core.errors import InputError
from alzfuse.tables.unfetched import UNFETCHED
from tests.cohort.test_bids import Bids
from tests.cohort.test_damage import adni, bids, manifest, oasis

SOURCES = {"adni": adni, "bids": bids, "manifest": manifest, "oasis1": oasis}
STAND_INS = {
    "link": lambda path: path.symlink_to("../../.git/annex/objects/aB/cD/MD5E-s1--0.nii"),
    "annex": lambda path: path.write_text("/annex/objects/MD5E-s1--0.nii\n"),
    "link as text": lambda path: path.write_text("../../.git/annex/objects/aB/cD/MD5E-s1--0.nii"),
    "lfs": lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\nsize 1\n"),
}


def unfetch(folder, name, kind="link"):
    (folder.root / name).unlink(missing_ok=True)
    STAND_INS[kind](folder.root / name)


@pytest.mark.parametrize(
    ("source", "table", "kind"),
    [
        (adni, "DXSUM_01Jan2026.csv", "link"),
        (bids, "participants.tsv", "annex"),
        (manifest, "manifest.csv", "lfs"),
        (oasis, "oasis_cross-sectional.csv", "link as text"),
    ],
)
def test_an_unfetched_image_or_table_is_named_as_that(tmp_path, source, table, kind):
    folder = source(tmp_path)
    image = next(iter(folder.read().scans.values()))["t1"].files[-1]
    for name in (image, table):
        unfetch(folder, name, kind)
        first = folder.findings().problems[0]
        assert (first.what, first.where) == (UNFETCHED, name)


def test_only_what_the_study_uses_needs_fetching(tmp_path):
    folder = bids(tmp_path)
    for name in ("sub-a/ses-1/anat/sub-a_ses-1_T2w.nii", "sub-d"):
        unfetch(folder, name)
    findings = folder.findings()
    assert findings.problems == []
    assert [each.where for each in findings.warnings if "link" in each.what] == ["sub-d"]


@pytest.mark.parametrize(("actual", "stated"), [*permutations(SOURCES, 2), ("oasis1", "oasis2")])
def test_a_download_under_another_format_is_recognised(tmp_path, actual, stated):
    folder = SOURCES[actual](tmp_path)
    folder.format = stated
    (problem,) = folder.findings().problems
    assert f"Set data.format to {actual}" in problem.what


def test_a_participant_id_that_lost_its_zeros_is_refused(tmp_path):
    folder = Bids(tmp_path)
    folder.table("participants.tsv", "participant_id,diagnosis,age,sex", "7,CN,70,F")
    folder.image("sub-007", "", "T1w")
    with pytest.raises(InputError, match="lacks the leading zeros"):
        folder.read()
