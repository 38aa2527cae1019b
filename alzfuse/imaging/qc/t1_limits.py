"""The limits of each QC measure of a T1, in order of cause."""

from alzfuse.imaging.qc.limit import Limit

MIN_ALIGNMENT = 0.89  # a brain that lies back to front can reach 0.88

T1_LIMITS = {
    "t1_sharpness": Limit(2.45, 3.5, None, "the T1 is too blurred to be a T1"),
    "t1_gaps": Limit(None, 0, 0.05, "the T1 has no values in part of the brain"),
    "t1_coverage": Limit(0.85, 0.97, None, "the T1 misses part of the brain"),
    "cerebellum_coverage": Limit(0.7, 1, None, "the T1 misses the cerebellum"),
    "mask_excess": Limit(None, 0.002, 0.04, "the brain mask takes in more than the brain"),
    "t1_alignment": Limit(MIN_ALIGNMENT, 0.95, None, "the T1 does not fit the template"),
    "mask_overlap": Limit(0.87, 0.95, None, "the brain mask does not fit the template's"),
    "t1_white_over_grey": Limit(1.0, 1.07, None, "the brain does not have a T1's contrast"),
    "t1_noise": Limit(None, 0.03, 0.11, "the T1 is too noisy"),
    "t1_ghosting": Limit(None, 0.02, 0.045, "the T1 has ghosts or ringing, as from motion"),
    "least_scale": Limit(0.7, 0.88, None, "the brain is implausibly small"),
    "most_scale": Limit(None, 0.98, 1.25, "the brain is implausibly large"),
    "shear": Limit(None, 0.04, 0.25, "the affine is implausibly sheared"),
    "relative_coverage": Limit(0.7, 1, None, "the T1 covers far less than the cohort's do"),
    # Atrophy lowers these three, so they exclude nobody unless `qc.limits` says so.
    "t1_fit": Limit(None, 0.93, None, "the T1 differs too much from the template"),
    "t1_contrast": Limit(None, 0.5, None, "the inside of the brain differs from the template's"),
    "t1_edges_over_grain": Limit(None, 9.5, None, "the T1 is too grainy"),
}
