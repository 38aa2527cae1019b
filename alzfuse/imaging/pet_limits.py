"""The limits of each QC measure of a PET, in order of cause."""

from alzfuse.imaging.limit import Limit

PET_LIMITS = {
    "pet_fit": Limit(0.15, 0.7, None, "the PET does not resemble the T1"),
    "pet_peak": Limit(0.0, 0.3, None, "the PET is not aligned with the T1"),
    "reference_coverage": Limit(0.8, 1, None, "the PET misses the cerebellum"),
    "pet_coverage": Limit(0.9, 1, None, "the PET misses part of the brain"),
    "pet_stripes": Limit(None, 0.02, 0.15, "the PET has striped slices"),
    "off_target": Limit(None, 0.7, 1.2, "strong uptake around the brain", excludes=False),
    "frame_motion_mm": Limit(None, 1, 10, "the head moved far between frames", excludes=False),
    "blank_share": Limit(
        None, 0, 0, "a blank PET frame was left out (number {blank_frames})", excludes=False
    ),
}
