"""Layout 1 had a stage and a set of outs for each of four branches. Today they share one."""

import shutil
from pathlib import Path

from ruamel.yaml import YAML

from alzfuse.core.files import atomic, read_json, write_json, write_text
from alzfuse.explain.files import write_contents
from alzfuse.study.folder import BASELINES, BENCHMARK, BRANCHES, StudyFolder
from alzfuse.study.predictions import WITHHELD

SLOTS = ("tab", "mri", "pet", "hier")


def join_branches(study: StudyFolder) -> None:
    """Move the branches' results to where they are read today. Each step can be repeated."""
    _join_tables(study.predictions, study.predictions_file(BRANCHES))
    _join_tables(study.predictions / "no_plasma", study.predictions_file(WITHHELD), "plasma")
    _join_records(list(map(study.diagnostics_file, SLOTS)), study.diagnostics_file(BRANCHES))
    _join_records(list(map(study.recipes_file, SLOTS)), study.recipes_file(BRANCHES))
    for old in (study.models / slot for slot in SLOTS):
        if (old / old.name).is_dir():
            shutil.move(old / old.name, study.models / BRANCHES / old.name)
        if old.is_dir() and not any(old.iterdir()):
            old.rmdir()
    if study.explained.is_dir():
        groups = filter(lambda group: study.recipes_file(group).exists(), (BASELINES, BENCHMARK))
        others = (f"{g}.{name}" for g in groups for name in read_json(study.recipes_file(g)))
        write_contents(study.explained, [*SLOTS, *others])
    _drop_locked_stages(study.root / "dvc.lock")


def _join_tables(folder: Path, joined: Path, without: str = "") -> None:
    """As text, so that every digit stays. `without` fills one more column, of that name."""
    there = list(filter(Path.is_file, (folder / f"{slot}.csv" for slot in SLOTS)))
    if there and not joined.exists():
        tables = [file.read_text(encoding="utf-8").splitlines() for file in there]
        header = tables[0][0] + ",without" * bool(without)
        rows = (row + f",{without}" * bool(without) for each in tables for row in each[1:])
        write_text(joined, "\n".join([header, *rows, ""]))
    for file in there:
        file.unlink()


def _join_records(parts: list[Path], joined: Path) -> None:
    there = [file for file in parts if file.is_file()]
    if there and not joined.exists():
        write_json(joined, {name: each for file in there for name, each in read_json(file).items()})
    for file in there:
        file.unlink()


def _drop_locked_stages(file: Path) -> None:
    """DVC would carry the entries of stages that no longer exist for ever."""
    if file.exists():
        lock = (yaml := YAML()).load(file)
        for slot in SLOTS:
            lock["stages"].pop(f"train@{slot}", None)
        with atomic(file) as partial:
            yaml.dump(lock, partial)
