"""A BIDS dataset, with or without sessions. A visit is a PET scan or, without PET, a T1."""

import re
from posixpath import dirname

import pandas as pd

from alzfuse.cohort.pet.tracers import tracer_name
from alzfuse.cohort.readers.bids.clinica import labelled_by_cdr, sex_codes, with_oasis3_days
from alzfuse.cohort.readers.bids.images import FURTHER_RUN, LABEL, Image, find_images
from alzfuse.cohort.readers.bids.sessions import KEYS, place_in_time
from alzfuse.cohort.readers.candidates import Candidates, Dated, anchors
from alzfuse.cohort.readers.columns import (
    account_for_columns,
    names_for,
    read_ages,
    read_columns,
    read_inputs,
    with_inputs,
)
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import DAYS_PER_YEAR, FAR_APART, nearest, within
from alzfuse.cohort.settings import DataSettings, Role
from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.table import Table


def read_bids(download: Download) -> Candidates:
    """Read a BIDS dataset's visits, with their scans and clinical values."""
    top = dataset_folder(download)
    participants, sessions = open_clinical_tables(download, top)
    settings = labelled_by_cdr(download.settings, participants, sessions)
    people, clinical, inputs = _read_tables(participants, sessions, settings)
    account_for_columns(download, participants, sessions)
    images = find_images(download, top)
    scans = {kind: _frame(found) for kind, found in images.items()}
    scanned = {image.subject for found in images.values() for image in found}
    _check_zeros(participants, scanned, download.findings)
    place_in_time(clinical, scans, _scan_days(download, top))
    for kind, rows in scans.items():
        scans[kind] = rows[~(rows.duplicated(KEYS) | rows.duplicated(["subject", "day"]))]
        for scan in rows["scan"].drop(scans[kind].index):
            download.pass_over(scan.files, FURTHER_RUN)

    rows = anchors(scans, clinical, settings)[[*KEYS, "day"]]
    others = {*people.index, *clinical["subject"], *scans.get("t1", rows)["subject"]}
    rest = pd.DataFrame({"subject": sorted(others - set(rows["subject"]))}, dtype=object)
    if not scans or "t1" in settings.optional:  # a row of participants.tsv is a visit by itself
        rest = rest.assign(session="", day=0.0)
    visits = pd.concat([rows, rest], ignore_index=True).astype({"session": object})
    names = [f"{subject}_{session}".rstrip("_") for subject, session in visits[KEYS].to_numpy()]
    visits["visit"] = pd.Series(names, dtype=object).where(visits.pop("session").notna())
    everything = pd.concat([visits, clinical, *scans.values()])
    elapsed = visits["day"] - visits["subject"].map(everything.groupby("subject")["day"].min())
    dated = _add_columns(visits, people, clinical, elapsed.where(elapsed < FAR_APART, 0), settings)
    history = clinical.reindex(columns=["subject", "day", "label"])
    found = Candidates(visits, history, inputs=inputs, classes=settings.class_names, dated=dated)
    _add_scans(found, scans, download)
    return found


def open_clinical_tables(download: Download, top: str) -> tuple[Table, Table]:
    """Open participants.tsv, and everyone's sessions tables as one."""
    participants = download.read(f"{top}participants.tsv", ["participant_id"])
    return participants, _stack(download, top, "sessions", "session_id")


def dataset_folder(download: Download) -> str:
    """Find the dataset's folder, as a prefix: the root, or one folder inside it."""
    names = [name for name in download.tables("participants") if name.endswith("participants.tsv")]
    depth = min((name.count("/") for name in names), default=0)
    names = [name for name in names if name.count("/") == depth]
    if len(names) != 1:
        raise Refusal(
            "there should be one participants.tsv. Link the raw data to the top of one dataset",
            ", ".join(names),
        )
    return names[0].removesuffix("participants.tsv")


def _stack(download: Download, top: str, suffix: str, key: str) -> Table:
    """Everyone's own tables of this kind as one."""
    pattern = re.compile(rf"(sub-{LABEL})/(?:ses-{LABEL}/)?\1(?:_ses-{LABEL})?_{suffix}\.tsv")
    names = [n for n in download.files if n.startswith(top) and pattern.fullmatch(n, len(top))]
    table = download.read_together(names, [key], f"the {suffix} tables")
    table.people = table.files.map(lambda name: name.removeprefix(top).partition("/")[0])
    return table


def _read_tables(
    participants: Table, sessions: Table, settings: DataSettings
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """A row per person, a row per session, and the inputs among their columns."""
    participants.people = _labels(participants, "participant_id", "sub")
    repeated = participants.people.duplicated(keep=False)
    participants.complain(repeated, "a person has several rows. Keep one", "participant_id")
    inputs = [read_inputs(table, settings) for table in (participants, sessions)]
    people = with_inputs(read_columns(participants, settings, sex_codes(participants)), inputs[0])
    if "age" not in people and participants.find("age_bl"):
        people["age"] = read_ages(participants, "age_bl", settings)
    people = people.drop(columns="day", errors="ignore").groupby(participants.people).first()
    clinical = with_inputs(read_columns(sessions, settings), inputs[1])
    clinical = clinical.assign(
        subject=sessions.people, session=_labels(sessions, "session_id", "ses")
    )
    clinical = clinical.dropna(subset=KEYS)
    sessions.complain(
        clinical.duplicated(KEYS, keep=False), "a session has several rows. Keep one", "session_id"
    )
    clinical = with_oasis3_days(clinical, sessions, people)
    required: tuple[Role, ...] = ("label", "age", "sex")
    participants.require_each(
        names_for(role, settings) for role in required if role not in {*people, *clinical}
    )
    return people, clinical.drop_duplicates(KEYS), tuple(dict.fromkeys([*inputs[0], *inputs[1]]))


def _labels(table: Table, column: str, entity: str) -> pd.Series:
    """`sub-01`, whether the table says that or `01`."""
    labels = table.cells(column).str.extract(rf"^(?i:{entity}-)?({LABEL})$", expand=False)
    what = f"{column} should be {entity}- and then letters or digits. Correct or delete the row"
    table.complain(labels.isna() & ~table.mangled_ids(column), what, column)
    return f"{entity}-" + labels


def _check_zeros(participants: Table, scanned: set[str], findings: Findings) -> None:
    """A spreadsheet makes the bare id 007 into 7, which no longer finds the folder sub-007."""
    assert participants.people is not None
    listed = participants.people.dropna()
    bare = {re.sub("-0+", "-", subject) for subject in scanned - set(listed)}
    what = "participant_id lacks the leading zeros of its folder. Write it in full, as in sub-007"
    for row in listed.index[listed.isin(bare - scanned)]:
        findings.problem(what, participants.place(row))


def _frame(images: list[Image]) -> pd.DataFrame:
    rows = [(image.subject, image.session, image.scan) for image in images]
    return pd.DataFrame(rows, columns=[*KEYS, "scan"], dtype=object)


def _scan_days(download: Download, top: str) -> dict[str, float]:
    table = _stack(download, top, "scans", "filename")
    if not table.find("acq_time"):
        return {}
    days = table.days("acq_time", download.settings.date_order).dropna()
    names = table.cells("filename")
    return {f"{dirname(table.files[row])}/{names[row]}": day for row, day in days.items()}


def _add_columns(
    visits: pd.DataFrame,
    people: pd.DataFrame,
    clinical: pd.DataFrame,
    elapsed: pd.Series,
    settings: DataSettings,
) -> list[Dated]:
    """Each column from the nearest session that has it, or else from participants.tsv."""
    dated = []
    markers = [column for column in clinical if column.startswith("plasma.")]
    for column in dict.fromkeys([*clinical.columns.drop([*KEYS, "day"]), *people]):
        values = pd.Series(None, visits.index, dtype=object)
        known = clinical.iloc[:0]
        if column in clinical:
            # Markers come from one blood sample together.
            known = clinical.dropna(subset=markers if column in markers else [column], how="all")
            matched = nearest(visits, known[["subject", "day", column]])
            window = settings.windows.plasma if column in markers else settings.windows.diagnosis
            if column == "age":
                matched = within(matched, FAR_APART / 2)
                values = matched["age"] - matched["gap"] / DAYS_PER_YEAR
            elif column in ("sex", "site"):
                values = matched[column]
            else:
                values = within(matched, window)[column]
            if column not in ("age", "sex", "site", "label"):
                dated.append(Dated(known[["subject", "day", column]], window))
            if column == "label":
                visits["diagnosis_gap_days"] = within(matched, window)["gap"]
                first = known.sort_values("day").groupby("subject")["label"].first()
                values = values.fillna(visits["subject"][visits["visit"].isna()].map(first))
        if column in people:
            # A person's general value must not stand in for a session's that is too far away.
            general = visits["subject"].map(people[column])
            if column == "age":  # it is the age at the first session
                general += elapsed / DAYS_PER_YEAR
            values = values.where(visits["subject"].isin(known["subject"]), general)
        is_text = column in ("label", "sex", "site") or any(isinstance(v, str) for v in values)
        visits[column] = values if is_text else values.astype(float)
    visits["age"] = visits["age"].round(2)
    return dated


def _add_scans(found: Candidates, scans: dict[str, pd.DataFrame], download: Download) -> None:
    if not scans:
        return
    settings = download.settings
    needs_pet = "pet" in scans and "pet" not in settings.optional
    found.unfit["no PET" if needs_pet else "no T1"] = found.visits["visit"].isna()
    reason = f"no T1 in the same session or within {settings.windows.t1} days"
    found.add_scans(
        {kind: rows.drop(columns="session") for kind, rows in scans.items()}, download, reason
    )
    if "pet" in scans:
        found.notes["tracer"] = tracer_name(settings.tracer)
