"""A table of the report, and its CSV and LaTeX forms. Cells are text, and stay text."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass

from alzfuse.report.words import MISSING, SYNTHETIC


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1]
    return f"$\\{name.lower() if letter.islower() else name.title()}$"


LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break, it would open an optional argument
        "*": "{*}",
        "<": "$<$",
        ">": "$>$",
        "±": r"$\pm$",
        "×": r"$\times$",
        **{letter: _greek(letter) for letter in "αβγδζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"},
        "ε": r"$\varepsilon$",
        "λ": r"$\lambda$",  # which Unicode spells without the b
        "Λ": r"$\Lambda$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "–": "--",
        "\n": " ",
    }
)
NUMERIC = re.compile(rf"[\[<(]?-?\d.*|{MISSING}|")
FORMULA = re.compile(r"\s*[=+@]|\s*-(?![\d.]+$)")


@dataclass(frozen=True)
class ReportTable:
    """A table of text cells. `name` is the stem of its files."""

    name: str
    title: str
    caption: str
    rows: list[dict[str, str]]

    @property
    def columns(self) -> list[str]:
        """The column headings."""
        return list(self.rows[0])

    def is_numeric(self, column: str) -> bool:
        """Tell whether a column holds numbers, and so is aligned to the right."""
        return column != self.columns[0] and all(NUMERIC.fullmatch(r[column]) for r in self.rows)

    def csv(self, synthetic: bool) -> str:
        """Render as CSV. `synthetic` adds a column that says so."""
        origin = {"Cohort": "synthetic"} if synthetic else {}
        rows = [row | origin for row in self.rows]
        # Excel reads a file as UTF-8, and so shows ±, only if it starts with this mark.
        text = io.StringIO()
        text.write("\ufeff")
        csv.writer(text, lineterminator="\n").writerows(
            map(_spreadsheet_cell, cells) for cells in (rows[0], *(row.values() for row in rows))
        )
        return text.getvalue()

    def latex(self, synthetic: bool) -> str:
        """Render as LaTeX, which needs the packages booktabs and graphicx."""
        caption = f"{self.title}. {self.caption}" + (f" {SYNTHETIC}" if synthetic else "")
        alignment = "".join("r" if self.is_numeric(column) else "l" for column in self.columns)
        header, *body = (
            " & ".join(cell.translate(LATEX) for cell in cells) + r" \\"
            for cells in (self.columns, *(row.values() for row in self.rows))
        )
        lines = [
            r"% Needs \usepackage{booktabs, graphicx}",
            r"\begin{table}\centering",
            rf"\caption{{{caption.translate(LATEX)}}}\label{{tab:{self.name}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table}"),
        ]
        return "\n".join(lines) + "\n"


def _spreadsheet_cell(text: str) -> str:
    if text == MISSING:
        return ""
    return f"'{text}" if FORMULA.match(text) else text
