"""The limits of each QC measure of a person's own regions.

Disease moves the volumes, so those that exclude lie far beyond any patient's.
"""

from alzfuse.imaging.qc.limit import Limit

ANATOMY_LIMITS = {
    "warp_folded": Limit(None, 0, 0.005, "the warp to the template folds"),
    "cortex_share": Limit(0.1, 0.37, 0.6, "the cortex has an impossible volume"),
    "icv_ml": Limit(950, 1450, 2200, "the intracranial volume is unusual", excludes=False),
    "smaller_hippocampus_ml": Limit(
        1.2, 3.5, 5.8, "a hippocampus has an implausible volume", excludes=False
    ),
    "hippocampus_asymmetry": Limit(
        None, 0.04, 0.4, "the two hippocampi differ greatly", excludes=False
    ),
}
