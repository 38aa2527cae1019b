"""The chain from a person's T1 to the template: an affine, then a warp."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from alzfuse.imaging.resample import as_tensor, sample_channels
from alzfuse.imaging.volume import Volume, move_points

STEPS_PER_MM = 32  # of a stored displacement
INVERSE_ROUNDS = 40


@dataclass(frozen=True)
class Warp:
    """A smooth displacement: `field` has (3, x, y, z) RAS mm, on a grid with RAS axes."""

    field: Volume

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Move (n, 3) points in mm."""
        return points + sample_channels(self.field, points).T

    def jacobian(self) -> Volume:
        """Return the factor by which each voxel's volume changes. At or below zero, it folds."""
        slopes = torch.gradient(as_tensor(self.field.data), spacing=self._mm, dim=(1, 2, 3))
        x, y, z = (each.movedim(0, -1) for each in slopes)
        for axis, column in enumerate((x, y, z)):
            column[..., axis] += 1
        return self.field.with_data((torch.linalg.cross(x, y) * z).sum(-1).cpu().numpy())

    def undo(self, targets: np.ndarray) -> np.ndarray:
        """Find the points that the warp moves to these (n, 3) ones, by damped Newton steps."""
        shape = self.field.data.shape
        by_axis = np.gradient(self.field.data, *self._mm, axis=(1, 2, 3))
        slopes = self.field.with_data(np.stack(by_axis, axis=1).reshape(9, *shape[1:]))
        found, open_ = targets.copy(), np.arange(len(targets))
        for _ in range(INVERSE_ROUNDS):
            error = self(found[open_]) - targets[open_]
            far = np.abs(error).max(1) > 1 / STEPS_PER_MM
            if not len(open_ := open_[far]):
                break
            linear = sample_channels(slopes, found[open_]).T.reshape(-1, 3, 3) + np.eye(3)
            normal = linear.mT @ linear + 0.01 * np.eye(3)
            step = np.linalg.solve(normal, linear.mT @ error[far, :, None])[..., 0]
            found[open_] -= step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), 1)
        return found

    def rounded(self) -> "Warp":
        """Return the warp as `load` gives it after `save`."""
        return Warp(self.field.with_data(np.rint(self.field.data * STEPS_PER_MM) / STEPS_PER_MM))

    def save(self, path: Path) -> None:
        """Write an `.npz`. Differences between neighbours are small, so they compress well."""
        steps = np.rint(self.field.data * STEPS_PER_MM).astype(np.int16)
        differences = np.diff(steps, prepend=np.int16(0))
        np.savez_compressed(path, differences=differences, affine=self.field.affine)

    @classmethod
    def load(cls, path: Path) -> "Warp":
        """Read what `save` wrote."""
        with np.load(path) as file:
            steps = file["differences"].cumsum(-1, dtype=np.float32)
            return cls(Volume(steps / STEPS_PER_MM, file["affine"]))

    @property
    def _mm(self) -> list[float]:
        return self.field.spacing.tolist()


@dataclass(frozen=True)
class Chain:
    """From a T1's own space to MNI152. Points go through both parts, so nothing resamples twice."""

    affine: np.ndarray
    warp: Warp

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Move (n, 3) points in mm."""
        return self.warp(move_points(self.affine, points).astype(np.float32))
