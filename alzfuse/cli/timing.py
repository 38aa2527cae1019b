"""The options on a PET's timing, which `preprocess` and `predict` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def timing_options(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command those that were given as one argument, `timing`."""

    @click.option(
        "--pet-minutes",
        type=(float, float),
        metavar="FROM TO",
        help="The window after injection within which a PET's frames are averaged.",
    )
    @click.option(
        "--pet-start-minutes",
        type=float,
        metavar="MINUTES",
        help="From the injection to the first frame, where the files lack it or have it wrong.",
    )
    @click.option(
        "--pet-milliseconds", is_flag=True, help="Convert a sidecar whose times are milliseconds."
    )
    @wraps(command)
    def with_timing(**options: Any) -> None:
        names = ("pet_minutes", "pet_start_minutes", "pet_milliseconds")
        timing = {name: value for name in names if (value := options.pop(name)) is not None}
        command(timing=timing, **options)

    return with_timing
