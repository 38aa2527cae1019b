"""The options on a PET's timing, which `preprocess` and `predict` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def timing_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets those that were given as one dict, `timing`."""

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
        values = {name: options.pop(name) for name in names}
        given = {name: v for name, v in values.items() if v is not None and v is not False}
        command(timing=given, **options)

    return with_timing
