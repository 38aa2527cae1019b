"""Plain names for the QC measures that have a limit."""

TITLES = {
    "t1_sharpness": "T1 sharpness",
    "t1_gaps": "Share of the brain without values",
    "t1_coverage": "Share of the brain in the T1",
    "cerebellum_coverage": "Share of the cerebellum in the T1",
    "mask_excess": "Share of the mask beyond the brain",
    "t1_alignment": "Alignment with the template",
    "mask_overlap": "Overlap with the template's brain",
    "t1_white_over_grey": "White matter's brightness over grey's",
    "t1_noise": "T1 noise",
    "t1_ghosting": "T1 ghosting",
    "least_scale": "Smallest scale against the template",
    "most_scale": "Largest scale against the template",
    "shear": "Shear of the alignment",
    "relative_coverage": "Coverage against the cohort's",
    "t1_fit": "Correlation with the template",
    "t1_contrast": "Inner correlation with the template",
    "t1_edges_over_grain": "T1 edges over grain",
    "warp_folded": "Share of the warp that folds",
    "cortex_share": "Cortex over intracranial volume",
    "icv_ml": "Intracranial volume, ml",
    "smaller_hippocampus_ml": "Smaller hippocampus, ml",
    "hippocampus_asymmetry": "Hippocampal asymmetry",
    "pet_like_t1": "PET's correlation with the T1",
    "pet_shared_minutes": "Minutes shared with the study's PET window",
    "frame_change": "Change between untimed frames",
    "pet_fit": "PET's mutual information with the T1",
    "pet_peak": "Sharpness of the PET's alignment",
    "reference_coverage": "Share of the cerebellum in the PET",
    "pet_coverage": "Share of the brain in the PET",
    "pet_stripes": "PET stripes",
    "pet_depth_loss": "PET's loss of signal with depth",
    "pet_mirror_gain": "PET's fit when mirrored",
    "pet_sharpness": "PET sharpness",
    "pet_length_mm": "PET's length, mm",
    "off_target": "Uptake around the brain",
    "frame_motion_mm": "Motion between frames, mm",
    "pet_retimed": "PET re-timed",
    "blank_share": "Share of blank frames",
}


def measure_title(name: str) -> str:
    """Name a measure of `qc.json`. A further PET's starts with that scan's name."""
    scan, _, own = name.rpartition(".")
    return f"{scan}: " * bool(scan) + TITLES.get(own, own)
