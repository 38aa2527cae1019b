"""What each column of imaging features means."""

from collections.abc import Mapping

from alzfuse.cohort.parcels import ICV
from alzfuse.cohort.pet_measures import REFERENCE_WORDS, PetMeasure
from alzfuse.cohort.sources import title
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.names import MACRO
from alzfuse.imaging.own_features import CORRECTED, SHARE, SUVR, VOLUME, own_feature_names
from alzfuse.imaging.regions import INTENSITY, MIN_CORE_VOXELS, TABLE_7, additions_of

# Each modality's signal, and the unit of its raw statistics.
SIGNALS = {
    "mri": ("bias-corrected T1 intensity", "arbitrary units"),
    "pet": ("PET uptake", "units of the PET image"),
}
# `{core}` is the region eroded by one voxel, or all of it where `used_eroded` is 0.
_Z = "less the whole brain's {of}, over its robust SD (1.4826 times the MAD)"
_MEDIAN_Z, _IQR_Z = _Z.format(of="median"), _Z.format(of="interquartile range")
_REFERENCE = "over that in {reference}"
REGIONAL = {
    "mean": "Mean {signal} in {core}",
    "median": "Median {signal} in {core}",
    "std": "Standard deviation of {signal} in {core}",
    "iqr": "Interquartile range of {signal} in {core}",
    "p75": "75th percentile of {signal} in {core}",
    "p90": "90th percentile of {signal} in {core}",
    "p95": "95th percentile of {signal} in {core}",
    "tmean10": "Mean {signal} in {core}, without the lowest and the highest 10% of voxels",
    "zmean_robust": "Mean {signal} in {core}, " + _MEDIAN_Z,
    "zmedian_robust": "Median {signal} in {core}, " + _MEDIAN_Z,
    "zp90_robust": "90th percentile of {signal} in {core}, " + _MEDIAN_Z,
    "ziqr_robust": "Interquartile range of {signal} in {core}, " + _IQR_Z,
    "median_over_global_median": "Median {signal} in {core}, over the whole brain's median",
    "p90_over_global_median": "90th percentile of {signal} in {core}, "
    "over the whole brain's median",
    "mean_over_global_mean": "Mean {signal} in {core}, over the whole brain's mean",
    "nvox": "Number of 1 mm MNI152 voxels with a value for {signal} in {core}",
    "coverage": "Share of the voxels in {region} that have a value for {signal}",
    "used_eroded": "1 if the statistics of {signal} in {region} are of its eroded core, and 0 if "
    f"that has under {MIN_CORE_VOXELS} voxels with a value, so that all of the region is used",
    "gm_fraction": "Mean fraction of grey matter in {region}, from the T1's intensities",
    "csf_fraction": "Mean fraction of CSF in {region}, from the T1's intensities",
    "suvr": "Mean {signal} in {region}, " + _REFERENCE,
    "suvr_gm": "Mean {signal} in {region}, weighted by the person's grey matter, " + _REFERENCE,
}
UNITS = {"nvox": "voxels", "suvr": "SUVR", "suvr_gm": "SUVR"}
WHOLE_SCAN = {
    "mri.head_size": (
        "The head's volume over the MNI152 template's, by the affine registration",
        "",
    ),
    "mri.brain_ml": (
        "Volume of the brain mask in the T1's own space, CSF within it included",
        "mL",
    ),
    "qc.t1_fit": ("Correlation of the aligned brain with the template; atrophy lowers it", ""),
    "qc.t1_coverage": ("Share of the template's brain that the T1's brain mask covers", ""),
    "qc.pet_fit": (
        "Mutual information of the aligned PET with the T1, "
        "plus that with its grey and white matter",
        "nats",
    ),
    "qc.pet_coverage": ("Share of the brain mask in which the PET has a value", ""),
    "qc.pet_stripes": (
        "Share by which the PET's worst slice is brighter or darker than its two neighbours",
        "",
    ),
}


_OWN = "the person's own {region}"
OWN = {
    VOLUME: (f"Volume of {_OWN}", "mL"),
    SHARE: (f"Volume of {_OWN}, over their intracranial volume", ""),
    SUVR: (f"Mean {{signal}} in {_OWN}, {_REFERENCE}", "SUVR"),
    CORRECTED: (f"As {SUVR} in {_OWN}, corrected for partial volume at {{fwhm:g}} mm", "SUVR"),
}


def describe_own_feature(name: str, measures: Mapping[str, PetMeasure]) -> tuple[str, str] | None:
    """As `describe_feature`, for the features that need a warp."""
    if name not in own_feature_names(measures):
        return None
    scan, region, feature = name.split(".")
    measure = measures.get(scan, PetMeasure())
    if region == ICV:
        return "Intracranial volume: the brain mask, with the CSF in and around the brain", "mL"
    if scale := measure.scales.get(region):
        if feature == SUVR:
            return f"SUVR of the {title(scan)} in the masks of data.scales.{region}", "SUVR"
        return f"{scale.slope:g} times {scan}.{region}.{SUVR}, plus {scale.intercept:g}", ""
    description, unit = OWN[feature]
    words = {"signal": f"{title(scan)} uptake", "reference": REFERENCE_WORDS[measure.reference]}
    return description.format(region=region.replace("_", " "), fwhm=measure.fwhm, **words), unit


def describe_feature(name: str, references: Mapping[str, str] = {}) -> tuple[str, str] | None:
    """Return a column's description and its unit ("" if it has none), or None if it is not ours.

    `name` is any that `feature_names` can give, such as `pet.left_hippocampus.suvr`.
    `references` has the reference region of each further PET.
    """
    if name in WHOLE_SCAN:
        return WHOLE_SCAN[name]
    modality, _, rest = name.partition(".")
    region, _, feature = rest.partition(".")
    signals = SIGNALS | {pet: (f"{pet} PET uptake", SIGNALS["pet"][1]) for pet in references}
    if modality not in signals or feature not in (*TABLE_7, *additions_of(modality)):
        return None
    if region not in load_atlas().regions:
        return None
    signal, raw_unit = signals[modality]
    place = f"the {region.removeprefix(MACRO).replace('_', ' ')}"
    if region.startswith(MACRO):
        place += " macro-region of both hemispheres"
    core = f"{place} (eroded by one voxel, if enough remains)"
    reference = REFERENCE_WORDS[references.get(modality, "inferior_cerebellum")]
    description = REGIONAL[feature].format(
        signal=signal, region=place, core=core, reference=reference
    )
    return description, raw_unit if feature in INTENSITY else UNITS.get(feature, "")
