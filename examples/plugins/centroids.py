import numpy as np
from scipy.special import softmax

from alzfuse import Model


class NearestCentroid(Model):
    features: tuple[str, ...] = ("plasma.*",)
    temperature: float = 1.0

    def fit(self, training, folder):
        table = training.people.table
        centroids = table.groupby(training.labels).mean()
        np.savez(folder / "fit.npz", centroids=centroids, sd=table.std())

    def predict(self, people, folder):
        fit = np.load(folder / "fit.npz")
        z = (people.values()[:, None] - fit["centroids"]) / fit["sd"]
        return softmax(-np.nansum(z**2, axis=-1) / self.temperature, axis=1)
