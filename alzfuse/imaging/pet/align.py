"""A PET's registration to its T1, by the chosen engine."""

from alzfuse.imaging.registration.align import Alignment, attempts, first_good
from alzfuse.imaging.registration.mutual_information import MutualInformation
from alzfuse.imaging.registration.rigid import TissueMaps, rigid_fits
from alzfuse.imaging.settings import Registration
from alzfuse.imaging.volume import Volume

GOOD_PEAK = 0.05


def align_to_t1(
    pet: Volume, anatomy: TissueMaps, information: MutualInformation, engine: Registration
) -> Alignment:
    """Register a static PET rigidly to its T1, scored by the peak of their mutual information."""
    fits = attempts(engine, rigid_fits(pet, anatomy), pet, anatomy.brain, rigid=True)
    return first_good(fits, information.peak, GOOD_PEAK)
