"""`adbench show`."""

from adbench import terminal
from adbench.cases.discovery import find_variant
from adbench.errors import UsageError
from adbench.frameworks.lowering import Unsupported
from adbench.frameworks.registry import frameworks


def show(argument: str, variant_name: str, framework: str | None) -> None:
    _, variant = find_variant(argument, variant_name)
    if framework and framework.lower() not in variant.code:
        raise UsageError(
            f"--framework: it has no code for {framework}; use {' or '.join(variant.code)}"
        )
    for name in [framework.lower()] if framework else variant.frameworks:
        try:
            text = (
                frameworks()[name].lower(variant.once.plan).text
                if variant.once
                else variant.code[name].text
            )
        except Unsupported as lack:
            text = f"# It does not support `{lack}`.\n"
        print(terminal.printable(text if framework else f"# ---- {name} ----\n{text}"))
