import numpy as np
import pytest

from alzfuse.imaging.volume import save_volume
from alzfuse.simulate.head import build_head
from alzfuse.simulate.scanner import acquire_pet, acquire_t1


@pytest.fixture(scope="session")
def raw(tmp_path_factory):
    """A synthetic person, who lies in MNI152, with two PETs."""
    folder, random = tmp_path_factory.mktemp("raw"), np.random.default_rng(0)
    head, uptake = build_head(anatomy_seed=3, atrophy=2, tau=2)
    save_volume(folder / "t1.nii.gz", acquire_t1(head, head, random))
    for name in ("pet.nii.gz", "later.nii.gz"):
        save_volume(folder / name, acquire_pet(uptake, uptake, random, 6, 0.06))
    return folder
