"""A cohort under its study's question: who stays, with which label, and on which inputs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.follow_up import FOLLOWED, months_to
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.cohort.visits import ONLY_THE_FIRST
from alzfuse.core.errors import did_you_mean
from alzfuse.tables.findings import Refusal

CLINICAL_RATINGS = ("mmse", "cdr")  # always read, and inputs wherever the target allows
MIN_PEOPLE_FOR_DISGUISE = 15  # in fewer, an input can match the classes by chance
# Each reason for leaving people out, in the order applied, and whom it marks.
LeftOut = dict[str, pd.Series]


def with_target(
    cohort: Cohort, target: TargetSettings, measured: pd.DataFrame | None = None
) -> Cohort:
    """Label everyone by the target, and keep the inputs that it allows.

    `measured` has the scans' features by subject, for a target that is one of them.
    """
    diagnoses, people = cohort.description.classes, cohort.subjects().set_index("subject")
    if faults := target.faults(diagnoses):
        raise Refusal("; ".join(faults))
    outside = ~people["label"].isin(target.among or diagnoses)
    if target.converts_to:
        labels, left_out = _conversion(people, target, diagnoses)
    elif target.column:
        labels, left_out = _from_column(people, target, measured)
    else:
        labels, left_out = people["label"].map(target.class_of_diagnosis(diagnoses)), {}
        outside |= labels.isna()
    for reason, gone in ({"a diagnosis outside the target": outside} | left_out).items():
        visits = cohort.visits["visit"][cohort.visits["subject"].map(gone).astype(bool)]
        cohort = cohort.without(dict.fromkeys(visits, reason))
    if target.converts_to or target.column:  # the label is not known to hold at later visits
        later = cohort.visits["visit"][cohort.visits.duplicated("subject")]
        cohort = cohort.without(dict.fromkeys(later, ONLY_THE_FIRST))
    cohort = _relabelled(cohort, target, labels)
    _check_classes(cohort)
    return _with_allowed_inputs(cohort)


def divide(values: pd.Series, cuts: Sequence[float], classes: Sequence[str]) -> pd.Series:
    """Give each number its class. One at a cut is in the class above it."""
    edges = [-np.inf, *cuts, np.inf]
    return pd.cut(values.astype(float), edges, right=False, labels=classes).astype(object)


def _conversion(
    people: pd.DataFrame, target: TargetSettings, diagnoses: tuple[str, ...]
) -> tuple[pd.Series, LeftOut]:
    assert target.converts_to and target.within_months
    horizon, worse = target.within_months, diagnoses[diagnoses.index(target.converts_to) :]
    at_risk = people["label"].isin(target.among or diagnoses) & ~people["label"].isin(worse)
    longest = people[FOLLOWED][at_risk].max()
    if at_risk.any() and not longest >= horizon:
        raise Refusal(
            f"target.within_months: nobody was followed for {horizon} months. "
            + (
                "No later diagnosis has a date: add the follow-up visits, with their dates"
                if pd.isna(longest)
                else f"The longest follow-up is {longest:g}: choose a nearer horizon"
            )
        )
    months = people[list(map(months_to, worse))].min(axis=1)
    converted, (stable, converter) = months <= horizon, target.class_names(diagnoses)
    followed = people[FOLLOWED] >= horizon
    return converted.map({False: stable, True: converter}), {
        f"already {target.converts_to} at the first visit": people["label"].isin(worse),
        "converted before the first visit's last scan": months == 0,
        f"followed for under {horizon} months without converting": ~converted & ~followed,
    }


def _from_column(
    people: pd.DataFrame, target: TargetSettings, measured: pd.DataFrame | None
) -> tuple[pd.Series, LeftOut]:
    name, classes = target.input, target.classes or ()
    known = people if measured is None or name in people else people.join(measured.filter([name]))
    if name not in known:
        raise Refusal(f"target.column: there is no {name!r}: {did_you_mean(name, known.columns)}")
    values = known[name].dropna()
    if not target.cuts:
        labels = _mapped(values, target)
    elif any(isinstance(value, str) for value in values):
        raise Refusal(f"target.cuts: {name} holds text. Use target.labels")
    else:
        labels = divide(values, target.cuts, classes)
    labels = labels.reindex(people.index)
    return labels, {f"no {name}": known[name].isna(), f"{name} outside the target": labels.isna()}


def _mapped(values: pd.Series, target: TargetSettings) -> pd.Series:
    named = {name: name for name in target.classes or ()} | target.labels
    meanings = {_spelling(value): name for value, name in named.items()}
    spelt = values.map(_spelling)
    if len(unknown := values[~spelt.isin(meanings)]):
        raise Refusal(
            f"target.column: {target.input} should be one of {', '.join(named)}. Correct the "
            "cell, map it to a class or to null in target.labels, or divide numbers by target.cuts",
            f"{unknown.index[0]}: {unknown.iloc[0]} ({len(unknown)} people in all)",
        )
    return spelt.map(meanings)


def _spelling(value: str | float) -> str | float:
    try:
        return float(value)
    except ValueError:
        return str(value).casefold()


def _relabelled(cohort: Cohort, target: TargetSettings, labels: pd.Series) -> Cohort:
    facts, visits = cohort.description, cohort.visits
    classes, changes = target.class_names(facts.classes), {}
    visits = visits.assign(label=visits["subject"].map(labels))
    if classes != facts.classes or not visits["label"].equals(cohort.visits["label"]):
        visits = visits.drop(columns="later_label").assign(diagnosis=cohort.visits["label"])
    if not target.ordered:
        visits = visits.drop(columns=["later_label", "course"], errors="ignore")
    if target.converts_to or target.column:
        changes["pooled_visits"] = False
    if target.converts_to:
        known_then = cohort.prospective.set_index("visit").loc[visits["visit"]]
        visits = visits.drop(columns=known_then.columns).join(known_then, on="visit")
    facts = facts.model_copy(
        update={"classes": classes, "diagnoses": facts.classes, "target": target, **changes}
    )
    return Cohort(facts, visits, cohort.scans, cohort.excluded)


def _check_classes(cohort: Cohort) -> None:
    labels = set(cohort.visits["label"])
    if empty := [name for name in cohort.description.classes if name not in labels]:
        reasons = Counter(cohort.excluded["reason"]).most_common()
        lost = ", ".join(f"{reason} ({count})" for reason, count in reasons) or "nothing"
        raise Refusal(
            f"{f'nobody has the class {empty[0]}' if labels else 'the cohort is empty'}. "
            f"Left out: {lost}. Check the download, and data and target in params.yaml"
        )


def _with_allowed_inputs(cohort: Cohort) -> Cohort:
    facts, people = cohort.description, cohort.subjects()
    scores = [name for name in CLINICAL_RATINGS if name in people and people[name].notna().any()]
    indicators = {column for levels in facts.levels.values() for column in levels.values()}
    inputs = tuple(
        name
        for name in dict.fromkeys([*facts.inputs, *scores])
        if not facts.why_barred(name) and (name not in indicators or people[name].any())
    )
    cohort = cohort.with_description(inputs=inputs)
    _refuse_disguises(cohort)
    return cohort


def _refuse_disguises(cohort: Cohort) -> None:
    """A label under another name has a few values, each of which belongs to one class."""
    facts, people = cohort.description, cohort.subjects()
    for column in dict.fromkeys(map(facts.written_as, facts.inputs)):
        labels, classes = people.groupby(column)["label"], len(facts.classes)
        few = min(classes, 3) <= labels.ngroups <= classes + 2
        pure = few and labels.nunique().max() == 1 and labels.first().nunique() > 1
        if pure and labels.count().sum() >= MIN_PEOPLE_FOR_DISGUISE:
            raise Refusal(f"the input {column} is the label in disguise. Remove it from params")
