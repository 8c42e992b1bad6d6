"""Check a function's derivatives against differences of its values. docs/checking.md has the plan.

Nothing here knows a framework. Each framework's hooks supply a `Subject`.
"""
