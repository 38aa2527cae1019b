"""What reading a download turned up, gathered so that the user hears of it all at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from alzfuse.core.errors import InputError

EXAMPLES = 5


@dataclass(frozen=True)
class Finding:
    """One problem, warning or unused item in the data.

    `what` is the cause and its remedy, and names nobody. The other fields may.
    """

    what: str
    where: str = ""
    subject: str | None = None
    in_table: bool = False


class Refusal(InputError):
    """An input error that can also be counted without saying where it lies."""

    def __init__(self, what: str, where: str = "") -> None:
        super().__init__(f"{printable(where)}: {what}" if where else what)
        self.finding = Finding(what, where)


@dataclass
class Findings:
    """Everything that was found while reading.

    `problems` stop a run, `warnings` deserve a look, and `unused` is what was passed over.
    """

    problems: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    unused: list[Finding] = field(default_factory=list)

    def problem(self, what: str, where: str = "", subject: str | None = None) -> None:
        """Record a fault that stops a run."""
        self.problems.append(Finding(what, where, subject))

    def warn(self, what: str, where: str = "") -> None:
        """Record a warning."""
        self.warnings.append(Finding(what, where))

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Note a refusal and carry on after the block."""
        try:
            yield
        except Refusal as refusal:
            self.problems.append(refusal.finding)

    def excuse(self, is_harmless: Callable[[Finding], bool]) -> None:
        """Turn harmless problems into warnings, such as those of people outside the study."""
        problems, self.problems = self.problems, []
        for each in problems:
            if each.subject is not None and is_harmless(each):
                self.warn(f"for people outside the cohort: {each.what}", each.where)
            else:
                self.problems.append(each)

    def raise_problems(self) -> None:
        """Raise one `InputError` that lists all problems, if there are any."""
        if self.problems:
            raise InputError("\n".join(describe(self.problems)))


def describe(
    findings: Iterable[Finding], examples: int | None = EXAMPLES, counted: bool = True
) -> Iterator[str]:
    """Yield lines that give each kind of finding once, with its count and first few places."""
    places: dict[str, dict[str, None]] = {}
    for each in findings:
        places.setdefault(each.what, {})[each.where] = None
    for what, found in places.items():
        named = [place for place in found if place]
        yield f"- {what}" + (f" [{len(named)}]" if named and counted else "")
        yield from (f"    {printable(place)}" for place in named[:examples])
        if examples and len(named) > examples:
            yield f"    and {len(named) - examples} more"


def printable(text: str) -> str:
    """Escape control characters, so that a terminal does not act on a name or a cell."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
