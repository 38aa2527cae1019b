"""Gauss-Newton registration: move an image until a linear model of fixed maps explains it best.

The cost is the share of the sampled image's variance that the maps leave unexplained, with Cauchy
weights. It ignores intensity scale, and serves T1 to template, PET to T1 and frame to frame alike.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from alzfuse.imaging.resample import as_tensor, in_view, sample_tensor, to_unit_cube
from alzfuse.imaging.volume import Volume, move_points

MOST_STEPS = 40
MOST_STEP_MM = 12.0
RADIUS_MM = 70.0  # scales rotations, so that every parameter is about a shift in mm


@dataclass(frozen=True)
class Target:
    """(n, 3) fixed points in mm, and (n, k) maps at those points."""

    points: np.ndarray
    maps: np.ndarray


@dataclass(frozen=True)
class Alignment:
    """`matrix` maps the moving image's space to the target's."""

    matrix: np.ndarray
    explained: float


class Problem:
    def __init__(self, moving: Volume, target: Target, rigid: bool, cauchy: float) -> None:
        """`cauchy` is the residual, in median absolute residuals, that gets half the weight."""
        self.rigid, self.cauchy = rigid, cauchy
        image = as_tensor(moving.data)
        image = image / image.abs().max()
        self.channels = torch.stack([image, *torch.gradient(image)])
        self.to_unit, self.to_voxel = to_unit_cube(moving), np.linalg.inv(moving.affine)
        self.centre = target.points.mean(0)
        self.points = as_tensor(target.points)
        self.arms = as_tensor((target.points - self.centre) / RADIUS_MM)
        maps = np.c_[np.ones(len(target.points), np.float32), target.maps]
        self.maps = as_tensor(maps / np.maximum(np.linalg.norm(maps, axis=0), 1e-12))

    def solve(self, start: np.ndarray, tolerance_mm: float = 0.02) -> Alignment:
        pull = np.linalg.inv(start)
        trust = torch.ones_like(self.points[:, 0])
        explained = 0.0
        for _ in range(MOST_STEPS):
            values, jacobian, seen = self._sample(pull)
            if seen.mean() < 0.2 or not values[seen > 0].std() > 0:
                return Alignment(np.linalg.inv(pull), 0.0)
            step, residual = self._step(values, jacobian, trust * seen)
            inside = seen > 0
            explained = float(1 - residual[inside].square().mean() / values[inside].var())
            typical = residual[inside].abs().median().clamp_min(1e-6)
            trust = 1 / (1 + (residual / (self.cauchy * typical)) ** 2)
            size = np.linalg.norm(step)
            pull = pull @ self._motion(step * min(1, MOST_STEP_MM / max(size, 1e-12)))
            if size < tolerance_mm:
                break
        return Alignment(np.linalg.inv(pull), explained)

    def _sample(self, pull: np.ndarray) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The image at the points, its derivative by each parameter, and which are in view."""
        matrix = as_tensor(self.to_unit @ pull)
        unit = torch.addmm(matrix[:, 3], self.points, matrix[:, :3].T)
        samples = sample_tensor(self.channels, unit)
        slope = samples[1:].T @ as_tensor((self.to_voxel @ pull)[:3, :3])
        if self.rigid:
            turning = torch.linalg.cross(self.arms, slope)
        else:
            turning = (slope[:, :, None] * self.arms[:, None]).flatten(1)
        return samples[0], torch.cat([slope, turning], 1), in_view(unit).float()

    def _step(
        self, values: torch.Tensor, jacobian: torch.Tensor, weights: torch.Tensor
    ) -> tuple[np.ndarray, torch.Tensor]:
        centred = values - (weights @ values) / weights.sum()
        # Take out what only changes contrast, or flat regions would attract the fit.
        jacobian = jacobian - torch.outer(centred, (weights * centred) @ jacobian) / (
            weights @ centred**2
        )
        columns = torch.cat([self.maps, jacobian, centred[:, None]], 1)
        gram = (columns.T @ (columns * weights[:, None])).double().cpu().numpy()
        k = self.maps.shape[1]
        fitted = np.linalg.solve(gram[:k, :k] + 1e-5 * np.eye(k), gram[:k, k:])
        rest = gram[k:, k:] - gram[k:, :k] @ fitted
        curvature, slope = rest[:-1, :-1], rest[:-1, -1]
        damping = 1e-4 * np.trace(curvature) / len(slope) + 1e-12
        step = -np.linalg.solve(curvature + damping * np.eye(len(slope)), slope)
        return step, centred - self.maps @ as_tensor(fitted[:, -1])

    def _motion(self, step: np.ndarray) -> np.ndarray:
        if self.rigid:
            linear = Rotation.from_rotvec(step[3:] / RADIUS_MM).as_matrix()
        else:
            linear = np.eye(3) + step[3:].reshape(3, 3) / RADIUS_MM
        return about(self.centre, linear, step[:3])


def about(centre: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The matrix that applies `linear` around `centre`, then shifts."""
    matrix = np.eye(4)
    matrix[:3] = np.c_[linear, centre + shift - linear @ centre]
    return matrix


def other_starts(start: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    """`start` turned about each axis and shifted along the body, around a point of the target."""
    turns = np.r_[np.eye(3), -np.eye(3)] * 25
    nods = np.array([[50, 0, 0], [-50, 0, 0]])
    rotations = Rotation.from_rotvec(np.r_[turns, nods], degrees=True).as_matrix()
    shifts = np.array([[0, 0, 25], [0, 0, -25], [0, 0, 50], [0, 25, 0], [0, -25, 0]])
    return [about(centre, rotation, np.zeros(3)) @ start for rotation in rotations] + [
        about(centre, np.eye(3), shift) @ start for shift in shifts
    ]


def displacement(first: np.ndarray, second: np.ndarray, points: np.ndarray) -> float:
    """The mean distance, in mm, between where two matrices take the points."""
    return float(np.linalg.norm(move_points(first - second, points), axis=1).mean())


def spread_out(where: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the true voxels, the same ones every time."""
    voxels = np.flatnonzero(where)
    chosen = np.zeros(where.shape, bool)
    chosen.flat[np.random.default_rng(0).permutation(voxels)[:most]] = True
    return chosen
