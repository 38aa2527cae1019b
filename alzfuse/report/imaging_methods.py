"""The methods text on what was done to the scans."""

from alzfuse.cohort.pet_measures import REFERENCE_WORDS
from alzfuse.cohort.sources import is_pet, title
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.report.results import Results

ENGINES = {
    "deepbet": "deepbet [@deepbet]",
    "synthstrip": "SynthStrip [@synthstrip]",
    "n4": "N4 [@n4]",
    "fast": "FSL FAST [@fast]",
    "torch": "alzfuse's own optimiser",
    "ants": "ANTs",
    "flirt": "FSL FLIRT [@flirt]",
}
ENGINE_LIBRARIES = {"deepbet": "deepbet", "ants": "antspyx"}
ATLAS = "Regional features were measured in the Harvard-Oxford atlas [@harvard_oxford]."


def imaging(results: Results) -> str:
    """Word the preprocessing, the regions and each PET's reference. Empty without scans."""
    if "t1" not in (images := results.cohort["images"]):
        return ""
    if results["prealigned"]:
        return (
            "OASIS's own bias-corrected T88 volumes were moved to the 1 mm MNI152 template by "
            f"one fixed affine transform. {ATLAS} {results.partial}"
        ).rstrip()
    settings = PreprocessSettings(**results.params["preprocess"])
    extract, bias, register = (
        ENGINES.get(name, name) for name in (settings.extract, settings.bias, settings.registration)
    )
    sentences = [
        f"T1-weighted scans were skull-stripped with {extract}, corrected for bias with {bias}, "
        f"and aligned to the 1 mm MNI152 template by a 12-parameter affine transform, with "
        f"{register}. {ATLAS}"
    ]
    if settings.warp:
        engine = "ANTs SyN [@ants]" if settings.warp == "ants" else "a greedy diffeomorphic warp"
        sentences.append(
            f"Each scan was also registered to the ICBM 2009c template [@icbm] by {engine}. The "
            "CerebrA atlas [@cerebra], refined by the person's own tissue, then gave their own "
            "regions and their volumes."
        )
    if pets := list(filter(is_pet, images)):
        retry = " Any poor fit was retried with ANTs [@ants]." * (settings.registration == "torch")
        sentences.append(f"PET was averaged over frames and aligned rigidly to the T1 scan.{retry}")
    sentences += [_pet(results, name, bool(settings.warp)) for name in pets]
    sentences += ["Scans that failed automatic quality control were left out.", results.partial]
    return " ".join(filter(None, sentences))


def engine_libraries(results: Results) -> set[str]:
    """Name the libraries of the chosen preprocessing engines."""
    if not results.cohort.get("images") or results["prealigned"]:
        return set()
    settings = PreprocessSettings(**results.params["preprocess"])
    chosen = {settings.extract, settings.registration, settings.warp}
    if settings.registration == "torch" and any(map(is_pet, results.cohort["images"])):
        chosen.add("ants")  # which retries a poor fit
    return {library for engine, library in ENGINE_LIBRARIES.items() if engine in chosen}


def _pet(results: Results, name: str, own_regions: bool) -> str:
    facts = results.cohort.get("pets", {}).get(name, {})
    tracer = f" ({facts['tracer']})" if facts.get("tracer") else ""
    chosen = facts.get("reference", "inferior_cerebellum")
    in_atlas = "inferior_cerebellum" if name == "pet" else chosen
    region = REFERENCE_WORDS[in_atlas]
    text = f"For SUVR, the {title(name)}{tracer} was divided by its mean in {region}"
    if own_regions and chosen != in_atlas:
        text += f", or for the person's own regions in {REFERENCE_WORDS[chosen]}"
    if own_regions and facts.get("fwhm"):
        text += (
            ". In their own regions it was also corrected for partial volume by the geometric "
            f"transfer matrix [@gtm], at a resolution of {facts['fwhm']:g} mm"
        )
    return f"{text}."
