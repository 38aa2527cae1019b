"""Wall time of each stage and command, in a synthetic study of any size.

    python -m benchmarks.study FOLDER PEOPLE

Beyond the demo's size it has the `adni` preset's folds and tabular search, and keeps the demo's
small networks. It takes 17 MB a person. In a FOLDER that has run, it times only the commands.
"""

import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from ruamel.yaml import YAML

from alzfuse.core.files import CODE_ROOT, read_json
from alzfuse.core.settings import read_yaml
from alzfuse.study.git import git
from benchmarks.timing import run_command

UNTUNED_SEED = 11


def make_study(study: Path, people: int) -> None:
    print("alzfuse init:", run_command(Path(), "alzfuse", "init", study, "--preset", "demo"))
    params, full = read_yaml(study / "params.yaml"), read_yaml(CODE_ROOT / "presets/adni.yaml")
    if people > params["synthetic"]["subjects"]:
        params["folds"], params["branches"]["tab"] = full["folds"], full["branches"]["tab"]
        params["synthetic"]["seed"] = UNTUNED_SEED
    params["synthetic"]["subjects"] = people
    YAML().dump(params, study / "params.yaml")
    print("dvc repro:", run_command(study, "dvc", "repro"))
    records = list(map(read_json, sorted(study.glob("data/runs/*.json"))))
    starts = [datetime.fromisoformat(record["started"]).timestamp() for record in records]
    for record, start, following in zip(records, starts, [*starts[1:], time.time()], strict=True):
        stage, seconds = record["stage"], record["seconds"]
        print(f"  {stage}: {seconds:.1f} s, and then {following - start - seconds:.0f} s in DVC")
    git(study, "add", "--all")
    git(study, "commit", "--message", "Results")


def first_scans(study: Path) -> list[Path]:
    """The raw T1 and PET of the first visit."""
    scans = next(iter(read_json(study / "data/ingested/scans.json").values()))
    return [study / "data/synthetic" / scans[kind]["files"][0] for kind in ("t1", "pet")]


def time_commands(study: Path, scratch: Path) -> None:
    def timed(title: str, *words: str | Path) -> None:
        print(f"{title}: {run_command(study, *(words or title.split()))}", flush=True)

    t1, pet = first_scans(study)
    images: list[str | Path] = ["--t1", t1, "--pet", pet]
    model = scratch / "model"
    tables = [f"data/predictions/{name}.csv" for name in ("branches", "fusion")]
    timed("alzfuse --help")
    timed("dvc repro, with nothing to do", "dvc", "repro")
    timed("alzfuse check")
    timed("alzfuse audit")
    timed("alzfuse export", "alzfuse", "export", model)
    timed("alzfuse evaluate, five models", "alzfuse", "evaluate", *tables, "--out", scratch / "a")
    timed("alzfuse preprocess", "alzfuse", "preprocess", *images, "--out", scratch / "b")
    person: list[str | Path] = ["--age", "70", "--sex", "F", *images, "--out", scratch / "c"]
    timed("alzfuse predict", "alzfuse", "predict", "--model", model, *person)
    timed("dvc exp run -S fusion.w_tab=0.6")
    timed("dvc metrics diff")
    timed("dvc exp run -S qc.most_failed=0.3")
    git(study, "checkout", "--", ".")
    timed("dvc checkout")


def main(folder: str, people: str) -> None:
    study = Path(folder).resolve()
    if not study.exists():
        make_study(study, int(people))
    if git(study, "status", "--porcelain", "--untracked-files=no"):
        sys.exit(f"Commit the changes in {study} first: undoing the experiments would discard them")
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(study, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
