"""Brain extraction with deepbet's two networks: one finds the brain, one outlines it."""

import warnings
from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch
from torch.nn.functional import interpolate

from alzfuse.core.device import shared_device
from alzfuse.imaging.resample import as_tensor
from alzfuse.imaging.volume import ScanError, Volume, bounding_box

# deepbet itself uses 128 and 256. These sizes take a third of the time for nearly the same mask.
LOCATING_SIZE = 128
OUTLINING_SIZE = 192
MARGIN = 0.1


@cache
def _network(name: str) -> torch.nn.Module:
    path = distribution("deepbet").locate_file(f"data/models/{name}.pt")
    with warnings.catch_warnings(action="ignore"):  # torch.jit.load is deprecated
        return torch.jit.load(str(path), map_location=shared_device()).eval()


def extract_brain(t1: Volume) -> np.ndarray:
    """Return the brain mask of a conformed T1."""
    from fill_voids import fill

    head = as_tensor(t1.data)
    small = _resize(head, (LOCATING_SIZE,) * 3)
    low, high = np.quantile(small.cpu().numpy()[::2, ::2, ::2], [0.005, 0.995]).tolist()
    if high <= low:
        raise ScanError("no brain was found in the T1")
    found = _largest_part(_brain_probability("bbox_model", small, low, high) > 0.5)
    box = tuple(
        _widen(side, size) for side, size in zip(bounding_box(found), head.shape, strict=True)
    )
    outline = _brain_probability("model", _resize(head[box], (OUTLINING_SIZE,) * 3), low, high)
    mask = np.zeros(head.shape, bool)
    mask[box] = fill(_largest_part(_resize(outline, head[box].shape) > 0.5))
    return mask


def _resize(volume: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    return interpolate(volume[None, None], shape, mode="nearest-exact")[0, 0]


def _brain_probability(name: str, head: torch.Tensor, low: float, high: float) -> torch.Tensor:
    """The networks expect clipped intensities with a mean of 0.449 and an SD of 0.226."""
    clipped = ((head - low) / (high - low)).clamp_(0, 1)
    scaled = (clipped - clipped.mean()).mul_(0.226 / clipped.std()).add_(0.449)
    # Optimised execution would make a worker's first scans differ from its later ones.
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        return _network(name)(scaled[None, None])[0, 1]


def _largest_part(mask: torch.Tensor) -> np.ndarray:
    import cc3d

    parts = cc3d.connected_components(mask.cpu().numpy())
    sizes = cc3d.statistics(parts, no_slice_conversion=True)["voxel_counts"][1:]
    if not len(sizes) or sizes.max() < 0.002 * parts.size:
        raise ScanError("no brain was found in the T1")
    return parts == 1 + int(sizes.argmax())


def _widen(side: slice, size: int) -> slice:
    start, stop = side.start * size / LOCATING_SIZE, side.stop * size / LOCATING_SIZE
    margin = MARGIN * (stop - start)
    return slice(max(round(start - margin), 0), min(round(stop + margin), size))
