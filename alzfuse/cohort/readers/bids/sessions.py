"""When each BIDS session and scan took place: by its date, or else by its name."""

import re

import pandas as pd

from alzfuse.cohort.readers.matching import DAYS_PER_MONTH, FAR_APART, natural_key
from alzfuse.tables.values import date_readings

KEYS = ["subject", "session"]


def place_in_time(
    clinical: pd.DataFrame, scans: dict[str, pd.DataFrame], scan_days: dict[str, float]
) -> None:
    """Set every row's `day`: from dates if the person's scans all have one, or else from names."""
    own = [clinical.get("day", pd.Series(float("nan"), clinical.index))]
    own += [rows["scan"].map(lambda scan: scan_days.get(scan.files[0])) for rows in scans.values()]
    frames = [clinical, *scans.values()]
    rows = pd.concat(
        [
            frame[KEYS].assign(day=days.astype(float))
            for frame, days in zip(frames, own, strict=True)
        ],
        keys=range(len(frames)),
    )
    days = rows["day"].fillna(rows.groupby(KEYS)["day"].transform("first"))
    days = days.fillna(rows["session"].map(_date_in_name).astype(float))
    needed = (rows.index.get_level_values(0) > 0) | (not scans)
    undated = rows["subject"].isin(rows["subject"][days.isna() & needed])
    counted = rows["session"].map(_days_in_name).astype(float)
    uncounted = rows["subject"].isin(rows["subject"][counted.isna()])
    order = {name: at for at, name in enumerate(sorted(set(rows["session"]), key=_session_key))}
    days = days.mask(undated, counted.mask(uncounted, rows["session"].map(order) * FAR_APART))
    for number, frame in enumerate(frames):
        frame["day"] = days[rows.index.get_level_values(0) == number].to_numpy(float)


def _session_key(session: str) -> tuple[bool, list[str]]:
    first = re.fullmatch(r"(?i)ses-(?:sc|screening|bl|baseline|init|initial|pre)", session)
    return not first, natural_key(session)


def _date_in_name(session: str) -> int | None:
    dates = date_readings(session[4:]) if re.fullmatch(r"ses-\d{8}", session) else {}
    return dates["year-first"].toordinal() if dates else None


def _days_in_name(session: str) -> float | None:
    """`ses-M012` counts months from baseline, as Clinica writes it, and `ses-d0129` days."""
    if match := re.fullmatch(r"ses-(?:M(\d{2,3})|d(\d{4}))", session):
        return round(int(match[1]) * DAYS_PER_MONTH) if match[1] else int(match[2])
    return None
