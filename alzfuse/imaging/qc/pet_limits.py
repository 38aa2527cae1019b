"""The limits of each QC measure of a PET, in order of cause."""

from alzfuse.cohort.pet.minutes import MIN_SHARED
from alzfuse.imaging.qc.limit import Limit

PET_LIMITS = {
    "pet_like_t1": Limit(None, 0.7, 0.94, "the PET is no PET: it looks like the T1"),
    "pet_shared_minutes": Limit(
        MIN_SHARED, 20, None, "the PET is from other minutes after injection than the study's"
    ),
    "frame_change": Limit(
        None, 0.03, 0.2, "the PET's frames have no timing, and differ as early and late ones do"
    ),
    "pet_fit": Limit(0.15, 0.7, None, "the PET does not resemble the T1"),
    "pet_peak": Limit(0.0, 0.3, None, "the PET is not aligned with the T1"),
    "reference_coverage": Limit(0.8, 1, None, "the PET misses the cerebellum"),
    "pet_coverage": Limit(0.9, 1, None, "the PET misses part of the brain"),
    "pet_stripes": Limit(None, 0.02, 0.15, "the PET has striped slices"),
    "pet_depth_loss": Limit(None, 1, 1.4, "the PET seems to have no attenuation correction"),
    "pet_mirror_gain": Limit(
        None, 0.7, 1.1, "the PET fits better with left and right swapped", excludes=False
    ),
    "pet_sharpness": Limit(None, 2.2, 3.6, "the PET is as sharp as an MRI", excludes=False),
    "pet_length_mm": Limit(None, 250, 500, "the PET covers the body too", excludes=False),
    "off_target": Limit(None, 0.7, 1.2, "strong uptake around the brain", excludes=False),
    "frame_motion_mm": Limit(None, 1, 10, "the head moved far between frames", excludes=False),
    "pet_retimed": Limit(None, 0, 0, "{pet_retiming}", excludes=False),
    "blank_share": Limit(
        None, 0, 0, "a blank PET frame was left out (number {blank_frames})", excludes=False
    ),
}
