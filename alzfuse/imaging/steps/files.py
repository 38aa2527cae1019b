"""The files of a person's own anatomy, in a step's entry and in a visit's folder."""

LABELS_FILE = "labels_native.nii.gz"
WARP_FILE = "warp.npz"
GREY_FILE = "grey_mni.nii.gz"


def native_pet_file(name: str) -> str:
    """Name the file of a PET's own voxels in the T1's space."""
    return f"{name}_native.npz"
