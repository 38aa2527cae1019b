"""One fold's model, applied to new people."""

from pathlib import Path

from alzfuse.core.keys import Stored
from alzfuse.models.arrays import save_arrays
from alzfuse.models.contract import Dataset, Model
from alzfuse.models.fit import predict

VOTE_FILE = "vote.safetensors"


def save_vote(folder: Path, model: Model, people: Dataset, fit: Stored, further: str) -> None:
    """Write the probabilities and decisions of the model that was saved as `fit`.

    `further` is the digest of what it reads beside the scans, and serves only the cache key.
    """
    prediction = predict(model, people, fit.path)
    arrays = {"probabilities": prediction.probabilities, "decisions": prediction.decisions}
    save_arrays(folder / VOTE_FILE, arrays)
