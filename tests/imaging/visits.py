"""Preprocessing in the test's own process."""

from alzfuse.cohort.cohort import Scan
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.steps.inputs import RawScan
from alzfuse.imaging.visit import preprocess_visits


def raw_scan(file):
    return RawScan(file.parent, Scan(files=(file.name,)), file.name)


def preprocess_here(cache, warp=None, **visits):
    """Each visit is its T1's file and maybe its PET's. Returns their folders and the work done."""
    computed = {}

    def run(tasks, what):
        computed[what] = len(cache.lacks(tasks.values()))
        return {visit: cache.run(task) for visit, task in tasks.items()}

    scans = {
        visit: dict(zip(("t1", "pet"), map(raw_scan, files), strict=False))
        for visit, files in visits.items()
    }
    return preprocess_visits(scans, PreprocessSettings(warp=warp), run), computed
