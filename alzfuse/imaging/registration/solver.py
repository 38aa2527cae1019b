"""Gauss-Newton registration: move an image until linear models of fixed maps explain it best.

The points come in blocks, each with its own coefficients. The cost is the share of the variance
within blocks that the maps leave unexplained, with Cauchy weights. It ignores intensity scale, and
serves T1 to template, PET to T1 and frame to frame alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from alzfuse.imaging.resample import as_tensor, in_view, sample_tensor, to_unit_cube
from alzfuse.imaging.volume import Volume, move_points

MAX_STEPS = 40
MAX_STEP_MM = 12.0
RIDGE = 1e-4
RADIUS_MM = 70.0  # scales rotations, so that every parameter is about a shift in mm


@dataclass(frozen=True)
class Target:
    """The fixed side of a registration.

    `points` are (blocks, n, 3) in mm, and `maps` are (blocks, n, k) values of about one at them.
    """

    points: np.ndarray
    maps: np.ndarray

    @classmethod
    def scattered(cls, image: Volume, where: np.ndarray, most: int) -> "Target":
        """Sample up to `most` points of `where` as one block, with the image as its one map."""
        chosen = subsample_mask(where, most)
        values = image.data[chosen]
        return cls(image.points(chosen)[None], values[None, :, None] / values.max())

    @classmethod
    def in_cubes(cls, maps: Sequence[Volume], where: np.ndarray, side: int, most: int) -> "Target":
        """Sample up to `most` points of each cube of `side` voxels that lies largely in `where`."""
        counts = np.array(where.shape) // side
        first = (where.shape - counts * side) // 2
        corners = first + side * np.indices(counts).reshape(3, -1).T
        offsets = np.indices((side,) * 3).reshape(3, -1).T
        voxels = corners[:, None] + offsets[subsample_mask(np.ones(len(offsets), bool), most)]
        voxels = voxels[where[*voxels.T].mean(0) > 0.25]
        values = np.stack([each.data[*voxels.T].T for each in maps], axis=-1)
        return cls(move_points(maps[0].affine, voxels), values)


@dataclass(frozen=True)
class Solution:
    """A fitted moving-to-target `matrix`, and the share of the variance that is `explained`."""

    matrix: np.ndarray
    explained: float


class GaussNewton:
    """The registration of one moving image to a target, rigid or affine, from any start."""

    def __init__(self, moving: Volume, target: Target, rigid: bool, cauchy: float) -> None:
        """`cauchy` is the residual, in median absolute residuals, that gets half the weight."""
        self.rigid, self.cauchy = rigid, cauchy
        image = as_tensor(moving.data)
        image = image / image.abs().max()
        self.channels = torch.stack([image, *torch.gradient(image)])
        self.to_unit, self.to_voxel = to_unit_cube(moving), np.linalg.inv(moving.affine)
        points = target.points.reshape(-1, 3)
        self.centre = points.mean(0)
        self.points, self.arms = as_tensor(points), as_tensor((points - self.centre) / RADIUS_MM)
        self.maps = as_tensor(target.maps)

    def solve(self, start: np.ndarray, tolerance_mm: float = 0.02) -> Solution:
        """Improve the moving-to-target matrix `start` until a step is under `tolerance_mm`."""
        pull = np.linalg.inv(start)
        trust = torch.ones_like(self.points[:, 0])
        for _ in range(MAX_STEPS):
            columns, seen = self._sample(pull)
            if seen.mean() < 0.2:
                return Solution(np.linalg.inv(pull), 0.0)
            step, residual, explained = self._step(columns, trust * seen)
            errors = residual[::7][seen[::7] > 0].abs()
            trust = 1 / (1 + (residual / (self.cauchy * errors.median().clamp_min(1e-6))) ** 2)
            size = float(np.linalg.norm(step))
            pull = pull @ self._motion(step * min(1, MAX_STEP_MM / max(size, 1e-12)))
            if size < tolerance_mm:
                break
        return Solution(np.linalg.inv(pull), explained)

    def _sample(self, pull: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The image's derivative by each parameter and then its value; which points are in view."""
        matrix = as_tensor(self.to_unit @ pull)
        unit = torch.addmm(matrix[:, 3], self.points, matrix[:, :3].T)
        samples = sample_tensor(self.channels, unit)
        slope = samples[1:].T @ as_tensor((self.to_voxel @ pull)[:3, :3])
        if self.rigid:
            turning = torch.linalg.cross(self.arms, slope)
        else:
            turning = (slope[:, :, None] * self.arms[:, None]).flatten(1)
        return torch.cat([slope, turning, samples[0, :, None]], 1), in_view(unit).float()

    def _step(
        self, columns: torch.Tensor, weights: torch.Tensor
    ) -> tuple[np.ndarray, torch.Tensor, float]:
        """The next step; and where we are, each point's residual and the share explained."""
        blocks, count, k = self.maps.shape
        weights = weights.view(blocks, count, 1)
        columns = torch.cat([self.maps, columns.view(blocks, count, -1)], 2)
        columns = columns - weights.mT @ columns / weights.sum(1, keepdim=True).clamp_min(1e-6)
        gram = (columns.mT @ (columns * weights)).double().cpu().numpy()
        fitted = np.linalg.solve(gram[:, :k, :k] + RIDGE * count * np.eye(k), gram[:, :k, k:])
        total = gram[:, k:, k:].sum(0)
        left = total - (gram[:, k:, :k] @ fitted).sum(0)
        variance = max(total[-1, -1], 1e-20)
        # Take out what only changes the contrast, or flat regions would attract the fit.
        steady = np.r_[np.eye(len(total) - 1), -total[-1:, :-1] / variance]
        curvature, slope = steady.T @ left @ steady, steady.T @ left[:, -1]
        damping = 1e-4 * np.trace(curvature) / len(slope) + 1e-12
        step = -np.linalg.solve(curvature + damping * np.eye(len(slope)), slope)
        residual = columns[..., -1:] - columns[..., :k] @ as_tensor(fitted[..., -1:])
        return step, residual.flatten(), (total - left)[-1, -1] / variance

    def _motion(self, step: np.ndarray) -> np.ndarray:
        if self.rigid:
            linear = Rotation.from_rotvec(step[3:] / RADIUS_MM).as_matrix()
        else:
            linear = np.eye(3) + step[3:].reshape(3, 3) / RADIUS_MM
        return affine_about(self.centre, linear, step[:3])


def affine_about(centre: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Build the 4 x 4 matrix that applies `linear` around `centre`, then shifts."""
    matrix = np.eye(4)
    matrix[:3] = np.c_[linear, centre + shift - linear @ centre]
    return matrix


def perturbed_starts(start: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    """Perturb `start` by turns around `centre`, a point of the target, and by shifts."""
    turns = np.r_[np.eye(3), -np.eye(3)] * 25
    nods = np.array([[50, 0, 0], [-50, 0, 0]])
    rotations = Rotation.from_rotvec(np.r_[turns, nods], degrees=True).as_matrix()
    shifts = np.array([[0, 0, 25], [0, 0, -25], [0, 0, 50], [0, 25, 0], [0, -25, 0]])
    return [affine_about(centre, rotation, np.zeros(3)) @ start for rotation in rotations] + [
        affine_about(centre, np.eye(3), shift) @ start for shift in shifts
    ]


def displacement(first: np.ndarray, second: np.ndarray, points: np.ndarray) -> float:
    """Return the mean distance, in mm, between where two matrices take the (n, 3) points."""
    return float(np.linalg.norm(move_points(first - second, points), axis=1).mean())


def subsample_mask(where: np.ndarray, most: int) -> np.ndarray:
    """Keep at most `most` of a mask's voxels, at random but the same ones every time."""
    voxels = np.flatnonzero(where)
    chosen = np.zeros(where.shape, bool)
    chosen.flat[np.random.default_rng(0).permutation(voxels)[:most]] = True
    return chosen
