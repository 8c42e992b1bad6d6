"""The one pytest process that reads the user's arguments and writes the rows."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import pytest

from adbench.cases.case import Case
from adbench.engine import planning, resuming
from adbench.engine.runner import new_run_id, open_folder
from adbench.environments.additions import read_additions
from adbench.errors import HarnessError
from adbench.frameworks.targets import Target
from adbench.plugin.arguments import cases_and_tests
from adbench.plugin.orders import ROW_PROPERTY, Orders, pack_case, pack_target, unpack_row
from adbench.results import dataset, reruns


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config, option = config, config.option
        self._folder = config.invocation_params.dir / option.adbench_results
        self._notes: list[str] = []
        self._collected: dict[str, None] = {}
        self._reported: set[str] = set()
        self._flaky: list[str] = []
        self._written: set[str] = set()
        read_additions(option.adbench_with)
        named, tests = cases_and_tests(config)
        self._cases, targets = list[Case](), list[Target]()
        if named or (option.adbench and not tests):
            self._cases, targets = planning.select(
                named, option.adbench_env, self._notes.append, shard=option.adbench_shard
            )
        done: resuming.Done = {}
        if targets and not option.collectonly:
            done = open_folder(self._folder, self._cases, resume=option.adbench_resume)
        self.orders = Orders(
            new_run_id(),
            paths=[str(case.path.absolute()) for case in self._cases],
            targets=[pack_target(target) for target in targets],
            done=list(done.items()),
            tests=tests,
        )
        if any("popen" not in gateway for gateway in getattr(option, "tx", [])):
            # xdist would answer a dead gateway by dialling it again, and fail.
            option.maxworkerrestart = option.maxworkerrestart or "0"
        arguments = _without_paths(config.invocation_params.args, option.file_or_dir)
        config.invocation_params = replace(config.invocation_params, args=arguments)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        orders = self.orders
        if not node.gateway.spec.popen or node.gateway.spec.chdir:
            cache = getattr(self._config, "cache", None)
            orders = replace(
                orders,
                paths=[],
                parcels=[pack_case(case) for case in self._cases],
                last_failed=cache.get("cache/lastfailed", {}) if cache else {},
            )
        node.workerinput["adbench"] = vars(orders)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._collected.update(dict.fromkeys(ids))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._collected.update(dict.fromkeys(item.nodeid for item in session.items))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        # Taken off before other plugins look, or each row would be copied into the JUnit file.
        texts = [str(value) for name, value in report.user_properties if name == ROW_PROPERTY]
        report.user_properties = [p for p in report.user_properties if p[0] != ROW_PROPERTY]
        for row in map(unpack_row, texts):
            if row["row_id"] not in self._written:
                try:
                    dataset.append(self._folder, [row])
                except HarnessError as error:
                    pytest.exit(str(error), error.exit_status)
                if starts := reruns.both_starts(row):
                    self._flaky.append(f"FLAKY {report.nodeid}: {reruns.explain(*starts)}")
                self._written.add(row["row_id"])
        if report.when == "teardown":
            self._reported.add(report.nodeid)
        yield

    def pytest_report_header(self) -> list[str]:
        return [f"adbench: {note}" for note in self._notes]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._config.option.collectonly or not (self._config.option.adbench or self._cases):
            return
        terminalreporter.section("adbench")
        terminalreporter.line(
            f"Run {self.orders.run_id}: {len(self._written)} rows in {self._folder}"
        )
        for line in self._flaky:
            terminalreporter.line(line)
        if left := [name for name in self._collected if name not in self._reported]:
            terminalreporter.line(f"Not run: {len(left)}. Add --adbench-resume to finish them.")
            for name in left:
                terminalreporter.line(f"NOT RUN {name}")


def _without_paths(arguments: Sequence[str], cases: Sequence[str]) -> tuple[str, ...]:
    """The command line for workers. xdist fails on any word of it that is an existing path."""
    words, kept = list(map(str, arguments)), list[str]()
    for word in words:
        follows_option = bool(kept) and kept[-1].startswith("-") and "=" not in kept[-1]
        if word in cases and not (follows_option and words.count(word) > 1):
            continue
        if follows_option and word and os.path.exists(word.partition("::")[0]):  # noqa: PTH110
            kept[-1] += f"={word}" if kept[-1].startswith("--") else word
        else:
            kept.append(word)
    return tuple(kept)
