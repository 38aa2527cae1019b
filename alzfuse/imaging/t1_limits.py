"""The limits of each QC measure of a T1, in order of cause."""

from alzfuse.imaging.limit import Limit

T1_LIMITS = {
    "t1_sharpness": Limit(2.45, 3.5, None, "the T1 is too blurred to be a T1"),
    "t1_edges_over_grain": Limit(7.0, 9.5, None, "the T1 is too noisy to be a T1"),
    "t1_gaps": Limit(None, 0, 0.1, "the T1 has no values in part of the brain"),
    "t1_coverage": Limit(0.85, 0.97, None, "the T1 misses part of the brain"),
    "cerebellum_coverage": Limit(0.7, 1, None, "the T1 misses the cerebellum"),
    "t1_fit": Limit(0.82, 0.93, None, "the T1 does not fit the template"),
    "mask_overlap": Limit(0.87, 0.95, None, "the brain mask does not fit the template's"),
    "t1_contrast": Limit(0.0, 0.5, None, "the brain does not have a T1's contrast"),
    "least_scale": Limit(0.7, 0.88, None, "the brain is implausibly small"),
    "most_scale": Limit(None, 0.98, 1.25, "the brain is implausibly large"),
    "shear": Limit(None, 0.04, 0.25, "the affine is implausibly sheared"),
    "relative_coverage": Limit(0.7, 1, None, "the T1 covers far less than the cohort's do"),
}
