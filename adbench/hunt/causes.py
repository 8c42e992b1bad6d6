"""What is known of a failure, and whether one failure probably accounts for another."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from adbench.language.points import Region
from adbench.language.schema import DTYPES
from adbench.outcome import Outcome
from adbench.tomlfile import one_of

BAD_NUMBERS = {Outcome.WRONG, Outcome.NONFINITE}


class Cause(BaseModel):
    model_config = ConfigDict(extra="allow")

    framework: str
    operations: list[str]
    outcome: str
    order: int = 1
    place: Annotated[str, AfterValidator(one_of([place.name.lower() for place in Region]))] = (
        "ordinary"
    )
    dtype: Annotated[str, AfterValidator(one_of(DTYPES))] = "float64"
    slight: bool = False
    signature: str | None = None
    # The framework's own operation, if the function is just one.
    primitive: str | None = None
    # In a library: the public function that was called, and the line or rule that is at fault.
    function: str | None = None
    origin: str | None = None
    # Whether no one line is at fault: it has no place, or its function is pieced together.
    is_vague: bool = Field(default=False, exclude=True)
    # Other operations whose alarms were put down to this one.
    also_in: list[str] = []
    # Once it has been examined: the language's operations that define it, the framework's
    # primitives in it, and those whose rules its outermost derivative applies.
    ingredients: frozenset[str] = Field(default=frozenset(), exclude=True)
    primitives: frozenset[str] = Field(default=frozenset(), exclude=True)
    applied: frozenset[str] = Field(default=frozenset(), exclude=True)

    def covers(self, other: "Cause") -> bool:
        if self.framework != other.framework:
            return False
        outcomes = {self.outcome, other.outcome}
        if self.origin or other.origin:
            is_within = other.is_vague and other.function in (*self.operations, *self.also_in)
            is_alike = len(outcomes) == 1 or outcomes <= BAD_NUMBERS
            is_as_grave = other.slight or not self.slight
            return (self.origin == other.origin or is_within) and is_alike and is_as_grave
        if self.outcome == other.outcome and self._names_its_cause(other.signature):
            return True
        is_alike = len(outcomes) == 1 or (other.slight and outcomes <= BAD_NUMBERS)
        is_related = (
            set(other.operations).issuperset(self.operations)
            or not set(self.also_in).isdisjoint(other.operations)
            or self.primitive in other.applied
            or (other.ingredients.issuperset(self.operations) and self.primitives <= other.applied)
        )
        same_kind = (self.order == 0) == (other.order == 0)
        return is_alike and is_related and same_kind and self._is_as_grave(other)

    def _names_its_cause(self, signature: str | None) -> bool:
        """An exception or a failed assertion does. Two segfaults can look alike by chance."""
        if not signature or signature != self.signature:
            return False
        return self.outcome == Outcome.ERROR or signature.startswith("SIGABRT")

    def _is_as_grave(self, other: "Cause") -> bool:
        def conditions(cause: Cause) -> tuple[int, int, int]:
            return cause.order, Region[cause.place.upper()], DTYPES.index(cause.dtype)

        pairs = zip(conditions(self), conditions(other), strict=True)
        return other.slight or (not self.slight and all(mine <= its for mine, its in pairs))
