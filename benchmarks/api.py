"""Wall time of the Python API's calls, in a synthetic study that has run.

    python -m benchmarks.api STUDY

Each is called twice in one process. The first call includes loading its libraries.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import alzfuse
from benchmarks.study import first_scans


def time_twice(title: str, call: Callable[[], object]) -> None:
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    print(f"{title}: {seconds[0]:.2f} s, then {seconds[1]:.2f} s", flush=True)


def cross_validate_svm(study: "alzfuse.Study") -> object:
    from sklearn.svm import SVC

    return study.cross_validate(SVC(), features=["plasma.*", "age"])


def main(folder: str) -> None:
    time_twice("Study", lambda: alzfuse.Study(folder))
    study = alzfuse.Study(folder)
    t1, pet = first_scans(study.path)
    time_twice("features", lambda: study.features)
    time_twice("predictions", lambda: study.predictions)
    time_twice("cross_validate", lambda: cross_validate_svm(study))
    time_twice("evaluate", lambda: alzfuse.evaluate([study.predictions]))
    time_twice("preprocess", lambda: alzfuse.preprocess(t1, pet))
    with tempfile.TemporaryDirectory() as scratch:
        model = study.export(Path(scratch, "model"))
        time_twice("Predictor.load", lambda: alzfuse.Predictor.load(model))
        predict = alzfuse.Predictor.load(model).predict_person
        time_twice("predict_person", lambda: predict(age=70, sex="F", t1=t1, pet=pet))


if __name__ == "__main__":
    main(*sys.argv[1:])
