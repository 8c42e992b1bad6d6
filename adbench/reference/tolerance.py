"""The keys of a case file's `tolerance` table."""

from typing import Annotated

from pydantic import Field

from adbench.tomlfile import Table

Slack = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Tolerance(Table):
    rtol: Slack | None = None
    atol: Slack = 0.0
    # Whether a written-once case accepts an error that is below rounding beside the whole result.
    normwise: bool = False
