"""What `Predictor` returns."""

from pathlib import Path

from alzfuse.deploy.outcomes import Outcomes
from alzfuse.deploy.output import write_outputs


class Predictions(Outcomes):
    """A model's predictions for new people. `table` has a row per visit."""

    def write(self, folder: str | Path) -> None:
        """Write the tables and a page per visit; with labels, a validation report too."""
        write_outputs(Path(folder), self)
