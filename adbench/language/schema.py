"""The keys of a case file's `[computation]` table. docs/language.md explains each."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from adbench.language import literals
from adbench.tomlfile import Table, Text, one_of


class Seeded(Table):
    shape: list[Annotated[int, Field(gt=0)]]
    seed: Annotated[int, Field(ge=0)] = 0
    low: float = 0.0
    high: float = 1.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.low <= self.high:
            raise ValueError(f"low is {self.low} and high is {self.high}; make low the smaller")
        return self


def _array(given: Any) -> Any:
    return Seeded.model_validate(given) if isinstance(given, dict) else literals.checked(given)


Array = Annotated[Any, AfterValidator(_array)]
DTYPES = ("float64", "float32", "float16", "bfloat16")
TRANSFORMS = ("grad", "jvp", "vjp", "jacfwd", "jacrev", "hessian", "jit", "vmap")


class Computation(Table):
    """Nothing is required here, because a variant gives only what differs from its case."""

    function: str = ""
    transform: Annotated[
        list[Annotated[str, AfterValidator(one_of(TRANSFORMS))]], Field(max_length=8)
    ] = []
    wrt: list[Text] = []
    dtype: Annotated[str, AfterValidator(one_of(DTYPES))] = "float64"
    inputs: dict[str, Array] = {}
    tangents: dict[str, Array] = {}
    cotangent: Array = None
