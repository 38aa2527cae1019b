"""A PET from its frames to MNI152, through its T1 (fusion paper 3.4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alzfuse.cohort.pet.minutes import QC_KEYS
from alzfuse.imaging.anatomy.t1 import AlignedT1
from alzfuse.imaging.anatomy.tissue import GREY, tissue_fractions
from alzfuse.imaging.pet.align import align_to_t1
from alzfuse.imaging.pet.frames import average_frames
from alzfuse.imaging.qc import pet_measures, t1_measures
from alzfuse.imaging.regions import reference_uptake
from alzfuse.imaging.registration.mutual_information import MutualInformation
from alzfuse.imaging.registration.rigid import TissueMaps, mirror_gain
from alzfuse.imaging.resample import resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, Volume


@dataclass(frozen=True)
class AlignedPet:
    """A PET as one `static` image, its rigid matrix to the T1, its MNI152 volume and its QC."""

    static: Volume
    to_t1: np.ndarray
    mni: Volume
    numbers: dict[str, Any]


def process_pet(frames: list[Frame], t1: AlignedT1, settings: PreprocessSettings) -> AlignedPet:
    """Average a PET's frames, register it to its T1, resample it to MNI152 and measure its QC."""
    blank = [frame.number for frame in frames if frame.is_blank]
    frames = [frame for frame in frames if frame.number not in blank]
    static, motion, change = average_frames(frames)
    anatomy = TissueMaps(t1.head, t1.brain)
    information = MutualInformation(static, anatomy)
    fit = align_to_t1(static, anatomy, information, settings.registration)
    # Composed, so that the PET is resampled once (fusion paper, Eq. 1).
    to_mni = t1.to_mni @ fit.matrix
    mni = resample(static.moved(to_mni), t1.mni, where=t1.mask_mni)
    reference = np.nan_to_num(reference_uptake(mni.data, tissue_fractions(t1.mni.data)[GREY]))
    around = pet_measures.uptake_around_brain(static, fit.matrix, anatomy)
    numbers = {
        "pet_registered_by": fit.by,
        "pet_fit": information.information(fit.matrix),
        "pet_peak": fit.score,
        "pet_coverage": np.count_nonzero(mni.data) / max(int(t1.mask_mni.sum()), 1),
        "reference_coverage": t1_measures.reference_coverage(mni.data),
        "reference_uptake": float(reference),
        "off_target": around / reference if reference > 0 else 0.0,
        "pet_stripes": pet_measures.stripes(static),
        "pet_like_t1": information.correlation(fit.matrix),
        "pet_depth_loss": pet_measures.depth_loss(static.moved(fit.matrix), anatomy, t1.to_mni),
        "pet_mirror_gain": mirror_gain(static, anatomy, fit.matrix, t1.to_mni),
        "pet_sharpness": pet_measures.sharpness(static, anatomy, fit.matrix),
        "pet_length_mm": pet_measures.length_mm(static),
        "frames": len(frames),
        "frames_weighted": frames[0].seconds is not None,
        "frame_motion_mm": motion,
        "blank_share": len(blank) / (len(blank) + len(frames)),
        "blank_frames": ", ".join(map(str, blank)),
    }
    if minutes := frames[0].minutes:
        numbers |= zip(QC_KEYS, minutes, strict=True)
    if retiming := frames[0].retiming:
        numbers |= {"pet_retimed": 1, "pet_retiming": retiming}
    if retiming or not numbers["frames_weighted"]:  # other frames are known to lie in the window
        numbers["frame_change"] = change
    return AlignedPet(static, fit.matrix, mni, numbers)
