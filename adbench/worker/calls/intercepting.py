"""Put wrappers in place of a target's public functions and methods, which tell a recorder."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..excerpts import arrays
from .hoisting import Hoister, Making
from .public import methods_of
from .recording import Recorder


class Interceptor:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._target, self._names = recorder, recorder.target, recorder.names

    def install(self) -> dict[int, Any]:
        """Gives the wrappers of functions, by their ids.

        A framework's own modules call its functions too, so there only public names change.
        """
        functions = {}
        for name, item in self._target.public.items():
            if not inspect.isclass(item):
                functions[id(item)] = self._function(name, item)
                self._names[id(functions[id(item)])] = name
            else:
                with contextlib.suppress(AttributeError, TypeError):
                    self._install_in(name, item)
        every = (
            x
            for name, x in [*sys.modules.items()]
            if name.partition(".")[0] == self._target.package
        )
        for module in self._target.modules if self._target.is_framework else every:
            for key, item in list(getattr(module, "__dict__", {}).items()):
                if id(item) in functions:
                    setattr(module, key, functions[id(item)])
        return functions

    def _install_in(self, name: str, kind: Any) -> None:
        usual = kind.__init__

        @functools.wraps(usual)
        def initialise(item: Any, /, *given: Any, **named: Any) -> None:
            usual(item, *given, **named)
            if type(item) is kind:
                maker = functools.partial(usual, item)
                self._recorder.remember(Making(item, name, maker, given, named))

        if inspect.isfunction(usual):
            kind.__init__ = initialise
        for key, member in methods_of(kind).items():
            if not callable(function := getattr(kind, key)):
                continue
            if _takes_instance(member):
                setattr(kind, key, self._method(key, function))
                continue
            maker = self._function(f"{name}.{key}", function, name)
            if isinstance(member, classmethod):
                setattr(kind, key, classmethod(_for_class(kind, maker, member.__func__)))
            else:
                setattr(kind, key, staticmethod(maker))

    def _function(self, name: str, function: Any, owner: str = "") -> Any:
        def spell(given: Sequence[Any], named: Mapping[str, Any], hoister: Hoister) -> str:
            hoister.public(owner or name)
            return hoister.applied(name, function, given, named)

        def wrapper(*given: Any, **named: Any) -> Any:
            run = functools.partial(function, *given, **named)
            result = self._recorder.observe(name, functools.partial(spell, given, named), run)
            if (
                not owner
                and not isinstance(result, (tuple, list, dict, str, int, float, type(None)))
                and not arrays.is_array(result)
            ):
                self._recorder.remember(Making(result, name, function, given, named))
            return result

        if inspect.isroutine(function):
            return functools.wraps(function)(wrapper)
        return _StandIn(function, wrapper)

    def _method(self, key: str, function: Any) -> Any:
        suffix = "" if key in ("__call__", "forward") else f".{key}"

        @functools.wraps(function)
        def wrapper(item: Any, /, *given: Any, **named: Any) -> Any:
            def spell(hoister: Hoister) -> str:
                bound = functools.partial(function, item)
                return hoister.applied(hoister.receiver(item) + suffix, bound, given, named)

            run = functools.partial(function, item, *given, **named)
            name = self._names.get(id(item)) or self._names.get(id(type(item)))
            is_itself = id(item) in self._names and not suffix
            # An object's calls of its own methods would each be recorded for every subclass.
            is_inner = self._recorder.depth and suffix
            return (
                run()
                if not name or is_itself or is_inner
                else self._recorder.observe(name + suffix, spell, run)
            )

        return wrapper


class _StandIn:
    """For a callable with attributes of its own, such as a jitted function."""

    def __init__(self, original: Any, call: Callable[..., Any]) -> None:
        self.__wrapped__, self._call = original, call
        self.__doc__, self.__module__ = original.__doc__, getattr(original, "__module__", "")

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        return self._call(*given, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _takes_instance(member: Any) -> bool:
    """A class may jit its members afterwards, and a class method then stays bound inside."""
    inner = inspect.unwrap(member)
    if isinstance(member, (staticmethod, classmethod)) or inspect.ismethod(inner):
        return False
    is_jitted = inspect.isfunction(inner) and not inspect.isfunction(member)
    return not is_jitted or "self" in inspect.signature(inner).parameters


def _for_class(kind: type, recorded: Any, own: Any) -> Any:
    """A subclass's call of a class method is left as it is."""

    @functools.wraps(own)
    def wrapper(caller: type, /, *given: Any, **named: Any) -> Any:
        return recorded(*given, **named) if caller is kind else own(caller, *given, **named)

    return wrapper
