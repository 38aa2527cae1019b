import json
import shutil

import pandas as pd
import pytest

from alzfuse.cohort.barred import why_barred
from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.flow import summarise
from alzfuse.cohort.names import as_input
from alzfuse.cohort.read import with_digests
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.errors import InputError
from alzfuse.core.fingerprint import walk_files
from alzfuse.core.settings import parse_settings
from tests.cohort.downloads import ANN, BOB, CAT, NEW

ANN1, BOB1, NEW1 = (f"{ptid}_2020-01-15" for ptid in (ANN, BOB, NEW))


def test_a_visit_excluded_by_hand_gives_way_to_the_next(adni):
    adni.person(NEW, 1)
    adni.visit(NEW, "2021-01-15", 3)
    adni.exclusions.write_text(f"Subject;Visit;Reason\n{NEW};{NEW1};private words\n")
    cohort = adni.read()
    assert cohort.subjects()["label"].iloc[-1] == "AD"
    assert adni.reasons() == {NEW1: "excluded by hand"}
    assert "private" not in json.dumps(summarise(cohort)) + cohort.excluded.to_csv()


@pytest.mark.parametrize("row", [NEW, NEW.lower(), "903_S_*"])
def test_excluding_a_person_excuses_the_faults_in_their_rows(adni, row):
    adni.person(NEW, 7)
    with pytest.raises(InputError, match="should be one of"):
        adni.read()
    adni.exclusions.write_text(f"PTID\n{row}\n")
    assert adni.reasons() == {NEW1: "excluded by hand"}


def test_faults_in_the_rows_of_people_without_scans_only_warn(adni):
    adni.diagnosis(NEW, "2020-01-01", 7)
    findings = adni.findings()
    assert (len(findings.problems), len(findings.warnings)) == (0, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject\n901_S_021\n", r"no such subject.*\n.*exclude.csv, row 2"),
        (f"subject,visit\n{BOB},{ANN1}\n", "another person's"),
        ("subject,reason\n,moved\n", "names no subject and no visit"),
        (f"{ANN}\n", "no header"),
    ],
)
def test_a_mistyped_exclusion_is_refused(adni, text, message):
    adni.exclusions.write_text(text)
    with pytest.raises(InputError, match=message):
        adni.read()


def test_the_flow_counts_each_person_once_and_names_nobody(adni, tmp_path):
    adni.diagnosis(NEW, "2020-01-01", 3)
    adni.visit(BOB, "2021-01-15", 3)
    adni.read().save(tmp_path / "cohort")
    summary = summarise(Cohort.load(tmp_path / "cohort").without({BOB1: "failed QC"}))
    assert (summary["subjects"], summary["subjects_found"]) == (2, 4)
    assert (summary["classes"], summary["sex"]) == ({"CN": 1, "MCI": 0, "AD": 1}, {"F": 1, "M": 1})
    flow = {
        reason: (step["visits"], [name for name, count in step["classes"].items() if count])
        for reason, step in summary["excluded"].items()
    }
    assert flow == {
        "no tau PET": (0, ["AD"]),
        "later visit, after a change of diagnosis": (1, []),
        "failed QC": (1, ["MCI"]),
    }
    assert not any(mark in json.dumps(summary) for mark in ("_S_", "2020", "901"))


def test_a_saved_cohort_loads_as_it_was(adni, tmp_path):
    cohort = adni.read()
    cohort.save(tmp_path / "cohort")
    loaded = Cohort.load(tmp_path / "cohort")
    assert (loaded.description, loaded.scans) == (cohort.description, cohort.scans)
    pd.testing.assert_frame_equal(
        *(each.visits.astype(object).fillna("") for each in (loaded, cohort))
    )


def test_digests_follow_content_not_place_and_raw_data_is_only_read(adni, tmp_path):
    def digests():
        scans = with_digests(adni.read(), adni.root, tmp_path / "memory.json").scans
        return [scan.digest for kinds in scans.values() for scan in kinds.values()]

    def stamps():
        return {name: (adni.root / name).stat().st_ctime_ns for name in walk_files(adni.root)}

    before, first = stamps(), digests()
    assert (stamps(), len(set(first))) == (before, 6)
    (adni.root / "ADNI").rename(adni.root / "moved")
    assert digests() == first
    adni.write(adni.read().scans[ANN1]["t1"].files[0], "other content")
    assert [old == new for old, new in zip(first, digests(), strict=True)] == [False] + [True] * 5


def test_one_scan_under_two_people_is_refused(adni, tmp_path):
    cohort = adni.read()
    shutil.copy(*(adni.root / cohort.scans[visit]["t1"].files[0] for visit in (ANN1, BOB1)))
    with pytest.raises(InputError, match="very same scan"):
        with_digests(cohort, adni.root, tmp_path / "memory.json")


def test_an_empty_cohort_says_where_everyone_went(adni):
    with pytest.raises(InputError, match=r"cohort is empty\. Left out: younger than 80 \(3\)"):
        adni.read(min_age=80)
    assert CAT in set(adni.visits(min_age=70)["subject"])


@pytest.mark.parametrize("format", ["adni", "oasis1", "oasis2", "bids", "manifest"])
def test_an_empty_or_missing_folder_is_refused(adni, format):
    adni.format = format
    shutil.rmtree(adni.root)
    with pytest.raises(InputError, match="folder is missing"):
        adni.read()
    adni.root.mkdir()
    with pytest.raises(InputError, match=r"is missing|there is no|should be one"):
        adni.read()


@pytest.mark.parametrize(
    "name",
    ["CDR", "cdr_sb", "CDGLOBAL", "Global CDR", "MMSE", "m.m.s.e", "MMSCORE", "DX_bl", "Diagnosis"],
)
def test_labels_cannot_become_inputs(name):
    plasma = {"table": "T", "columns": {"ptau": name}}
    with pytest.raises(InputError, match="cannot be an input"):
        parse_settings(DataSettings, {"format": "adni", "plasma": plasma}, "data")
    assert why_barred(as_input(name), TargetSettings(), {})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"format": "adni", "classes": ["A", "B", "C"]}, "classes applies to"),
        ({"format": "adni", "plasma": {"markers": ["ptau271"]}}, "did you mean 'ptau217'"),
        ({"format": "adni", "windows": {"t1": -1}}, "data.windows.t1"),
        ({"format": "bids", "classes": ["A", "a", "C"]}, "different names"),
        ({"format": "bids", "classes": ["A", "=B", "C"]}, "should be a letter"),
        ({"format": "bids", "labels": {"x": "Y"}}, "not one of the classes"),
    ],
)
def test_bad_settings_name_their_key(given, message):
    with pytest.raises(InputError, match=message):
        parse_settings(DataSettings, given, "data")
