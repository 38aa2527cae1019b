"""The tabular branch (fusion paper 4.5): nested selection, then a weighted ensemble of the best."""

from dataclasses import asdict, dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from alzfuse.core.errors import InputError
from alzfuse.evaluation.metrics import confusion, macro_auc
from alzfuse.models.arrays import load_arrays, save_arrays
from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.tabular.design import Block, Design, TrainingSplit
from alzfuse.models.tabular.elastic_net import elastic_net_probabilities, fit_elastic_nets
from alzfuse.models.tabular.forest import fit_forest, forest_probabilities
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler
from alzfuse.models.weights import balanced_samples
from alzfuse.papers.selection import Selection, macro_score, tabular_score, uses_paper_score

Member = dict[str, np.ndarray]
INPUTS = ("regions", "plasma", "covariates", "qc")


@dataclass(frozen=True)
class Configuration:
    """One candidate of the search.

    An elastic net has `c` and `l1_ratio`; ExtraTrees has `leaf`.
    """

    blocks: tuple[Block, ...]
    top_k: int
    c: float | None = None
    l1_ratio: float | None = None
    leaf: int | None = None


class TabularSearch(Model):
    """Searches elastic nets and ExtraTrees over blocks of inputs, and averages the best."""

    # Only regional features that no scanner gain can change.
    regions: tuple[str, ...] = ("*.*.suvr*", "mri.*_fraction", "*_robust", "*_over_global_*")
    plasma: tuple[str, ...] = ("plasma.*",)
    covariates: tuple[str, ...] = ("age", "sex")
    qc: tuple[str, ...] = ("qc.*",)
    ablations: tuple[tuple[Block, ...], ...] = (
        ("regions",),
        ("plasma", "covariates"),
        ("regions", "covariates"),
        ("regions", "plasma", "covariates"),
        ("regions", "plasma", "covariates", "interactions"),
    )
    top_k: tuple[PositiveInt, ...] = Field((20, 50, 100), min_length=1)
    interacting: PositiveInt = 5
    c: tuple[PositiveFloat, ...] = Field((0.01, 0.03, 0.1, 0.3, 1, 3), min_length=1)
    l1_ratio: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field((0.1, 0.5, 0.9), min_length=1)
    forest_ablations: tuple[tuple[Block, ...], ...] = (("regions", "plasma", "covariates"),)
    forest_top_k: tuple[PositiveInt, ...] = (20, 50)
    forest_leaf: tuple[PositiveInt, ...] = (5,)
    forest_trees: PositiveInt = 200
    balanced: bool = True
    ensemble: PositiveInt = 3
    select: Selection | None = None

    @model_validator(mode="after")
    def _ablations_and_inputs_agree(self) -> Self:
        for blocks in (*self.ablations, *self.forest_ablations):
            if "interactions" in blocks and not {"regions", "plasma"} <= set(blocks):
                raise ValueError(f"the ablation {list(blocks)} needs regions and plasma too")
        for name in self.model_fields_set.intersection(INPUTS) - self._used():
            if getattr(self, name) != type(self).model_fields[name].default and getattr(self, name):
                raise ValueError(f"{name} is set, but no ablation has it. Add it to one")
        return self

    def _used(self) -> set[str]:
        return {block for blocks in (*self.ablations, *self.forest_ablations) for block in blocks}

    def check_target(self, class_count: int, ordered: bool) -> None:
        uses_paper_score(self.select, class_count, ordered)

    def columns(self, people: Dataset) -> list[str]:
        # A study may lack what the defaults name, but not what the user has asked for.
        for name in self.model_fields_set.intersection(INPUTS):
            people.require(getattr(self, name))
        used = self._used()
        columns = people.columns(
            [p for name in INPUTS if name in used for p in getattr(self, name)]
        )
        if not columns:
            raise InputError("no ablation has any input in this study")
        return columns

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Rank the candidates on the inner folds, then refit and save the best `ensemble`."""
        people, labels = training.people, training.labels
        values, blocks = self._values(people), self._blocks(people)
        candidates = self._candidates(blocks)
        pooled = np.empty((len(candidates), len(labels), people.class_count))
        for fold in np.unique(training.inner):
            held = training.inner == fold
            split = TrainingSplit(values[~held], labels[~held], blocks)
            scaled = split.scaler(values[held])
            members = self._fit_all(candidates, split, training.seed)
            pooled[:, held] = [_probabilities(member, scaled) for member in members]
        as_paper = uses_paper_score(self.select, people.class_count, people.ordered)
        matrices = confusion(labels, pooled.argmax(-1), people.class_count)
        scores = (tabular_score if as_paper else macro_score)(matrices, macro_auc(labels, pooled))

        best = np.argsort(-scores, kind="stable")[: self.ensemble]
        chosen, shares = [candidates[i] for i in best], ensemble_weights(scores[best])
        split = TrainingSplit(values, labels, blocks)
        split.scaler.save(folder / SCALER_FILE)
        for number, member in enumerate(self._fit_all(chosen, split, training.seed)):
            save_arrays(folder / f"member{number}.safetensors", member | {"share": shares[number]})
        selected = split.ranked[: max(candidate.top_k for candidate in chosen)]
        return {
            "candidates": len(candidates),
            "members": [
                {**asdict(candidates[i]), "score": scores[i], "weight": share}
                for i, share in zip(best, shares, strict=True)
            ],
            "selected_features": list(people.table.columns[selected]),
        }

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Average the members' probabilities by their weights."""
        scaled = Scaler.load(folder / SCALER_FILE)(self._values(people))
        members = map(load_arrays, sorted(folder.glob("member*.safetensors")))
        votes = [member["share"] * _probabilities(member, scaled) for member in members]
        return Prediction.most_probable(np.sum(votes, axis=0))

    def _values(self, people: Dataset) -> np.ndarray:
        """The table, then whether the person's plasma is complete."""
        complete = people.table[people.columns(self.plasma)].notna().all(axis=1)
        return np.c_[people.values(), complete]

    def _blocks(self, people: Dataset) -> dict[str, np.ndarray]:
        names = people.table.columns
        blocks = {name: names.get_indexer(people.columns(getattr(self, name))) for name in INPUTS}
        blocks["markers"] = blocks["interactions"] = blocks["plasma"]
        if len(blocks["plasma"]):
            blocks["plasma"] = np.r_[blocks["plasma"], len(names)]
        return blocks

    def _candidates(self, columns: dict[str, np.ndarray]) -> list[Configuration]:
        """Each once, since ablations coincide in a study that lacks a block."""

        def inputs(ablations: Any, sizes: Any) -> list[tuple[tuple[Block, ...], int]]:
            present = [tuple(b for b in blocks if len(columns[b])) for blocks in ablations]
            most = len(columns["regions"])
            return [(b, min(k, most) if "regions" in b else 0) for b in present if b for k in sizes]

        nets = product(inputs(self.ablations, self.top_k), self.c, self.l1_ratio)
        forests = product(inputs(self.forest_ablations, self.forest_top_k), self.forest_leaf)
        candidates = [Configuration(*given, c, ratio) for given, c, ratio in nets]
        candidates += [Configuration(*given, leaf=leaf) for given, leaf in forests]
        return list(dict.fromkeys(candidates))

    def _fit_all(
        self, candidates: list[Configuration], split: TrainingSplit, seed: int
    ) -> list[Member]:
        labels = split.labels
        weights = balanced_samples(labels) if self.balanced else np.ones(len(labels))
        members: list[Member] = []
        for (blocks, top_k, leaf), group in groupby(
            candidates, lambda c: (c.blocks, c.top_k, c.leaf)
        ):
            design = split.design(blocks, top_k, self.interacting)
            x = design(split.scaled)
            if leaf:
                fits = [fit_forest(x, labels, weights, self.forest_trees, leaf, seed)]
            else:
                grid = np.array([(each.c, each.l1_ratio) for each in group])
                fits = [{"weights": each} for each in fit_elastic_nets(x, labels, weights, grid)]
            members += [vars(design) | fit for fit in fits]
        return members


def ensemble_weights(scores: np.ndarray) -> np.ndarray:
    """Weigh members by their inner scores, which Eq. 23's penalty can push below zero."""
    positive = np.maximum(scores, 1e-6)
    return positive / positive.sum()


def _probabilities(member: Member, scaled: np.ndarray) -> np.ndarray:
    x = Design(member["columns"], member["pairs"])(scaled)
    if "weights" in member:
        return elastic_net_probabilities(member["weights"], x)
    return forest_probabilities(member, x)
