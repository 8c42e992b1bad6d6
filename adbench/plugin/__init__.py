"""`pytest --adbench`. pytest loads this in every session, so it imports nothing until asked."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("adbench").addoption
    add("--adbench", action="store_true", help="Collect adbench cases, and only the tests named.")
    add("--adbench-env", action="append", default=[], metavar="SPEC", help="As `run --env`.")
    add("--adbench-with", action="append", default=[], metavar="PACKAGE", help="As `run --with`.")
    add("--adbench-results", default="adbench-results", metavar="DIR", help="Where rows go.")
    add("--adbench-resume", action="store_true", help="Skip the jobs that have a row already.")
    add("--adbench-fresh", action="store_true", help="As `run --fresh`.")
    add("--adbench-shard", metavar="I/N", help="Run only this share of the sweep.")
    add("--adbench-opt-in", action="store_true", help="Run the slow and the GPU variants too.")
    add("--adbench-julia-bridge", choices=["juliacall", "process"], default="juliacall")
    parser.addini("adbench_cases", "Cases for plain pytest to run too.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    is_sent = "adbench" in getattr(config, "workerinput", ())
    if config.option.help or not (
        is_sent or config.option.adbench or config.getini("adbench_cases")
    ):
        return
    from adbench.errors import AdbenchError
    from adbench.plugin.collection import Collection
    from adbench.plugin.controller import Controller
    from adbench.plugin.orders import Orders

    if hasattr(config, "workerinput"):
        orders = Orders(**config.workerinput["adbench"])
    else:
        try:
            controller = Controller(config)
        except AdbenchError as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(controller, "adbench-controller")
        orders = controller.orders
    # The other arguments name cases, which pytest must not take for test files.
    config.args = orders.tests
    config.pluginmanager.register(Collection(config, orders), "adbench-collection")
