"""XGBoost on named inputs (benchmark paper 4.3 and 8.1)."""

from pathlib import Path
from typing import Any

import scipy
from pydantic import Field

from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler
from alzfuse.models.weights import balanced_samples


class Boosting(Model):
    """Gradient-boosted trees, with balanced classes.

    Gaps are imputed first: XGBoost's own handling of them would learn from missingness.
    """

    features: tuple[str, ...] = Field(min_length=1)
    trees: int = Field(200, ge=1)
    depth: int = Field(3, ge=1)
    learning_rate: float = Field(0.05, gt=0)
    subsample: float = Field(0.8, gt=0, le=1)

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        import xgboost

        values, labels = training.people.values(), training.labels
        scaler = Scaler.fit(values)
        parameters = {
            "objective": "multi:softprob",
            "num_class": training.people.class_count,
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.subsample,
            "seed": training.seed,
            "nthread": 1,
        }
        rows = xgboost.DMatrix(scaler(values), labels, weight=balanced_samples(labels))
        xgboost.train(parameters, rows, self.trees).save_model(folder / "trees.json")
        scaler.save(folder / SCALER_FILE)
        return {}

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        import xgboost

        rows = xgboost.DMatrix(Scaler.load(folder / SCALER_FILE)(people.values()))
        logits = xgboost.Booster(model_file=folder / "trees.json").predict(rows, output_margin=True)
        return Prediction.most_probable(scipy.special.softmax(logits.astype(float), axis=-1))
