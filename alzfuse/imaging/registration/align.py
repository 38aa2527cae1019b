"""Registration by the chosen engine. Each fit is scored, and a poor one of ours is retried."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines import ants, fsl
from alzfuse.imaging.qc.t1_limits import MIN_ALIGNMENT
from alzfuse.imaging.registration.affine import affine_fits, alignment_score
from alzfuse.imaging.settings import Registration
from alzfuse.imaging.volume import Volume

OUTSIDE_ENGINES = {"ants": ants.register, "flirt": fsl.register}


@dataclass(frozen=True)
class Alignment:
    """A moving-to-fixed matrix, the engine that it was fitted `by`, and its score."""

    matrix: np.ndarray
    by: str
    score: float


def align_to_template(brain: Volume, engine: Registration) -> Alignment:
    """Register an extracted, bias-corrected brain to MNI152 with 12 parameters."""
    fits = attempts(engine, affine_fits(brain), brain, load_atlas().template, rigid=False)
    return first_good(fits, lambda m: alignment_score(brain, m), MIN_ALIGNMENT)


def attempts(
    engine: Registration, ours: Iterator[np.ndarray], moving: Volume, fixed: Volume, rigid: bool
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each fit to try, after its engine's name. `ours` are the `torch` engine's matrices."""
    if engine == "torch":
        yield from zip(("torch", "torch, from other starts"), ours, strict=True)
        if rigid:  # a T1 that none of our starts fits has a wrong mask, which ANTs cannot mend
            yield "ants, after torch", ants.register(moving, fixed, rigid)
    else:
        yield engine, OUTSIDE_ENGINES[engine](moving, fixed, rigid)


def first_good(
    attempts: Iterable[tuple[str, np.ndarray]], score: Callable[[np.ndarray], float], good: float
) -> Alignment:
    """Return the first fit whose score reaches `good`, or else the best, for QC to judge."""
    fits = []
    for by, matrix in attempts:
        fits.append(Alignment(matrix, by, score(matrix)))
        if fits[-1].score >= good:
            break
    return max(fits, key=lambda fit: fit.score)
