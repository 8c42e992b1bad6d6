"""A recorded call in one setting, as code that can be run here or written as a case."""

from __future__ import annotations

import contextlib
import inspect
import pkgutil
import re
import traceback
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from ...checker.assertion import subject_of
from ...checker.call import Call, Selection
from ...checker.errors import Uncheckable, first_line
from ...checker.examination import examine
from ...checker.findings import Findings
from ...checker.frames import Frame
from ...checker.places import located
from ...checker.subject import VALUE, Subject, has_aux
from .. import dialects
from ..dialects.settings import PLAIN, Form
from ..excerpts import arrays
from ..excerpts.spelling import Speller, check_file

Data = dict[str, Any]

_REFUSAL = re.compile(
    r"not ?implemented|not (yet |currently )?support|unsupported|n't support|not differentiable"
    r"|once_differentiable|differentiate twice|ill-defined|does not work|can't apply|no.{,20} rule"
    r"|only (supported|implemented|defined)|Tracer\w*Error|Concretization|NonConcrete"
    r"|cannot (be )?differentiate|nondiff|going to differentiate",
    re.I,
)


def is_refusal(error: BaseException | None) -> bool:
    """Whether it says that this derivative is not offered."""
    return bool(_REFUSAL.search(f"{type(error).__name__}: {str(error)[:1000]}"))


class NotOffered(Exception):
    """The call cannot be made in this way, which is no failure."""


class Program:
    def __init__(self, call: Mapping[str, Any], adapter: str, setting: str = PLAIN) -> None:
        self.call, self.adapter, self.setting = call, adapter, setting
        self.function: str = call["function"]
        self.floats: list[str] = call["wrt"]
        self._imports = {*call["imports"], *([f"import {adapter}"] if setting else [])}
        self.dialect = dialects.named(adapter)
        self.dialect.switch(call["switches"])
        scope: dict[str, Any] = {"__name__": "case"}
        exec("\n".join([*self._imports, *call["definitions"]]), scope)
        self.data: Data = {name: eval(text, scope) for name, text in call["data"].items()}
        self.form, self._scope = Form(""), scope
        self._definitions = self._code(self._differentiable_part(scope))
        exec(compile("\n".join(self._definitions), "<case>", "exec"), scope)
        self.loss = scope["loss"]

    @cached_property
    def words(self) -> str:
        """The function's name and docstring. An `_ex` form leaves most to the plain one's."""
        texts = [self.function]
        for name in {self.function, self.function.removesuffix("_ex")}:
            with contextlib.suppress(AttributeError, ImportError, ValueError):
                texts.append(inspect.getdoc(pkgutil.resolve_name(name)) or "")
        return " ".join(" ".join(texts).split())

    def _differentiable_part(self, scope: dict[str, Any]) -> str:
        """Some results are marked as having no gradient, such as a norm's statistics."""
        expression: str = self.call["expression"]
        data = arrays.copied(self.data)
        for name in self.floats:
            arrays.mapped(self.dialect.marked, data[name])
        if not isinstance(result := eval(expression, {**scope, **data}), (tuple, list)):
            return expression + (_path_to_tensor(result) if self.dialect.marks_results else "")
        kept = [n for n, x in enumerate(result) if getattr(x, "requires_grad", x is not None)]
        if len(kept) == 1:
            return f"{expression}[{kept[0]}]"
        if len(kept) < len(result):
            return f"[y for n, y in enumerate({expression}) if n in {kept}]"
        # Or the check would take the second for `aux`.
        return f"list({expression})" if has_aux(result) else expression

    def _code(self, expression: str) -> list[str]:
        names, before = ", ".join(self.data), self.call["definitions"]
        if not self.setting:
            return [*before, f"def loss({names}):\n    return {expression}"]
        if not (form := self.dialect.settings[self.setting](self.data, self.floats)):
            raise NotOffered
        self.form = form
        inner = f"def call({names}):\n    return {expression}"
        return [*before, inner, *form.lines, f"def loss({names}):\n    return {form.expression}"]

    def changed(self, data: Data) -> Data:
        """What the function is given in place of the arguments that its setting changes."""
        return {n: eval(code, {**self._scope, **data}) for n, code in self.form.changes.items()}

    def through(self, name: str, code: str, data: Data) -> Program:
        """With this code in place of an argument."""
        expression = re.sub(rf"(?<![\w.]){name}\b(?!=)", code, self.call["expression"])
        texts, imports = self._texts(data, speller := Speller()), self._imports | speller.imports
        changes = {
            "expression": expression,
            "data": texts,
            "imports": [*imports, f"import {self.adapter}"],
        }
        return Program({**self.call, **changes}, self.adapter, self.setting)

    def maker(self, data: Data) -> Any:
        """Of a `Selection`, it makes the check's subject."""
        if "compiled" in self.setting:
            self.dialect.forget_compiled()
        return partial(
            subject_of, self.adapter, Call(self.loss, [*arrays.copied(data).values()], {})
        )

    def failure(self, data: Data, wrt: Sequence[str], order: int) -> Findings | None:
        """What the checker finds wrong with its derivative, if anything."""
        try:
            found = examine(self.maker(data), Selection(wrt), order, lambda _: None)
        except Uncheckable:
            return None
        except Exception as error:
            stack = traceback.extract_tb(error.__traceback__)[::-1]
            frames = [
                Frame(x.filename, x.lineno or 0, x.name) for x in stack if x.filename != "<case>"
            ]
            summary, place = first_line(error), located(type(error).__name__, frames)
            return (
                None if is_refusal(error) else Findings("error", summary, summary, places=[place])
            )
        is_derivatives = found.mode != VALUE and "later call" not in found.mode
        return (
            found if found.outcome in ("wrong", "nonfinite", "error") and is_derivatives else None
        )

    def subject(self, data: Data, wrt: Sequence[str]) -> Subject:
        subject: Subject = self.maker(data)(Selection(wrt))
        return subject

    def text(self, data: Data) -> str:
        texts = self._texts(data, speller := Speller())
        speller.imports |= {
            x for x in self._imports if x.rpartition(" ")[2] in "".join(self._definitions)
        }
        return check_file(speller, self._definitions, texts)

    def _texts(self, data: Data, speller: Speller) -> dict[str, str]:
        return {
            n: speller(x) if arrays.is_array(x) else self.call["data"][n] for n, x in data.items()
        }


def _path_to_tensor(item: Any, depth: int = 3) -> str:
    """The attributes that lead to the numbers in a library's own object, such as a rotation."""
    if arrays.arrays_in(item) or not depth:
        return ""
    for name in (x for x in dir(item) if not x.startswith("_")):
        with contextlib.suppress(Exception):
            part = getattr(item, name)
            if arrays.is_array(part) and part.requires_grad:
                return f".{name}"
            is_own = (
                type(part).__module__.partition(".")[0] == type(item).__module__.partition(".")[0]
            )
            if is_own and (rest := _path_to_tensor(part, depth - 1)):
                return f".{name}{rest}"
    return ""
