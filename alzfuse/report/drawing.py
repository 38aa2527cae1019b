"""The look of every figure, and its SVG form.

Margins are given in inches, because matplotlib's automatic layout takes longer than the drawing.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH = 10.0
INK, MUTED, RULE = "#1c2733", "#5d6b7a", "#dde3ea"
# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
ROLE_COLOURS = {
    "fusion": "#0072b2",
    "learned": "#56b4e9",
    "branch": "#009e73",
    "baseline": "#9aa5b1",
    "regions": "#cc79a7",
    "voxels": "#8c6d31",
    "benchmark": "#e69f00",
    "outside": "#0072b2",
}
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text: small, searchable and editable
    "text.parse_math": False,
    "font.sans-serif": [
        "DejaVu Sans",
        "Helvetica",
        "Arial",
    ],  # matplotlib's own first: one layout anywhere
    "font.size": 9.5,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#edf0f4",
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Chart:
    """A figure with its title and caption."""

    title: str
    caption: str
    figure: Figure

    def svg(self, name: str, synthetic: bool) -> str:
        """Render as SVG. `name` seeds its ids, and `synthetic` adds a label that says so."""
        if synthetic:
            self.figure.text(
                0.995, 0, "synthetic cohort", ha="right", va="bottom", color=MUTED, size=8
            )
        text = io.StringIO()
        unstamped = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with mpl.rc_context({"svg.hashsalt": name}):
            self.figure.savefig(text, format="svg", metadata=unstamped)
        return text.getvalue()[text.getvalue().index("<svg") :]


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in the report's style, whatever the user's matplotlibrc says."""
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw the text
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        yield


def panels(
    count: int,
    height: float,
    left: float = 0.6,
    top: float = 0.6,
    gap: float = 0.2,
    width: float = WIDTH,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a row of axes. Sizes are in inches, and `gap` is a share of a panel."""
    bottom = 0.62
    whole = top + height + bottom
    figure = Figure((width, whole))
    grid = figure.add_gridspec(
        1,
        count,
        left=left / width,
        right=1 - 0.2 / width,
        top=1 - top / whole,
        bottom=bottom / whole,
        wspace=gap,
    )
    return figure, [figure.add_subplot(grid[column]) for column in range(count)]


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """Make a figure with one bare axes, whose unit is the inch from the top left."""
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Put a one-row legend above the figure."""
    figure.legend(handles, labels, loc="upper center", ncols=len(labels), borderaxespad=0.1)


def room_for(labels: list[str]) -> float:
    """Estimate the inches that these row labels need."""
    return 0.25 + 0.075 * max(map(len, labels))


def short(name: str) -> str:
    """Shorten a long name to its two ends, since either may tell it from its neighbours."""
    return name if len(name) <= 22 else f"{name[:10]}…{name[-11:]}"
