"""The report's account of the training."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from alzfuse.report.drawing import PALETTE, WIDTH, Chart, short
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable

COLUMNS = 4
ROW_INCHES = 3.0


def one_class_folds(results: Results) -> ReportTable:
    """Tabulate the folds in which a model predicted one class for everyone."""
    rows = [
        {"Model": model, "Repeat": str(each["repeat"]), "Fold": str(each["fold"])}
        | {"Everyone was called": each["called"]}
        for model, found in results["one_class_folds"].items()
        for each in found
    ]
    caption = "The model learned nothing there, or too little to outweigh the largest class."
    return ReportTable("one_class_folds", "Folds that predict one class", caption, rows)


def training_chart(results: Results) -> Chart | None:
    """Draw each network's training loss and validation score by epoch."""
    curves = results["training"]
    if not curves:
        return None
    rows = -(-len(curves) // COLUMNS)
    height = rows * ROW_INCHES + 0.2
    figure = Figure((WIDTH, height))
    margins = {"left": 0.07, "right": 0.98, "top": 1 - 0.35 / height, "bottom": 0.6 / height}
    grid = figure.add_gridspec(rows, min(len(curves), COLUMNS), wspace=0.25, hspace=0.4, **margins)
    for position, (model, found) in enumerate(curves.items()):
        cell = grid[position].subgridspec(2, 1, hspace=0.15)
        losses, scores = figure.add_subplot(cell[0]), figure.add_subplot(cell[1])
        for each in found:
            colour = PALETTE[(each["network"] - 1) % len(PALETTE)]
            epochs, best = range(1, len(each["losses"]) + 1), each["best_epoch"]
            losses.plot(epochs, each["losses"], colour, linewidth=1, alpha=0.7)
            scores.plot(epochs, each["scores"], colour, linewidth=1, alpha=0.7)
            scores.plot(best, each["scores"][best - 1], "o", color=colour, markersize=4)
        losses.tick_params(labelbottom=False)
        losses.sharex(scores)
        losses.set_title(short(model))
        scores.set_xlabel("Epoch")
        scores.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if position % COLUMNS == 0:
            losses.set_ylabel("Training loss")
            scores.set_ylabel("Validation score")
    caption = (
        "A line per fold, with a dot at the checkpoint that its validation score chose. A colour "
        "stands for a stage, or for a member of an ensemble."
    )
    return Chart("Training curves", caption, figure)
