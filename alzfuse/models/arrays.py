"""Fitted state as safetensors: plain arrays, which run no code when they load."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    return load(path.read_bytes())
