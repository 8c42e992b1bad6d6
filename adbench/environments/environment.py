"""An environment that is ready to run jobs."""

import hashlib
import json
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

NO_BRIDGE = "none"


@dataclass(frozen=True)
class Environment:
    framework: str
    # The keys in `packages` of the framework itself and of its interpreter.
    package: str
    language: str
    label: str
    # The worker's command, without its last argument: the request file.
    command: tuple[str, ...] = ()
    # The fork server's command, without its folder and the modules to preload.
    server_command: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)
    # Packages that were not installed from a release, each with its commit where it has one.
    local_builds: Mapping[str, str] = field(default_factory=dict)
    # Folders to keep out of rows, each with the name that stands in for it.
    roots: Mapping[str, str] = field(default_factory=dict)
    gpu: str = ""
    # Why there is no GPU, if one is installed and cannot start.
    gpu_failure: str = ""
    bridge: str = NO_BRIDGE

    @property
    def version(self) -> str | None:
        return self.packages.get(self.package)

    @property
    def name(self) -> str:
        if self.version is None:
            return f"{self.language} {self.packages[self.language]}"
        return f"{self.framework} {self.version}"

    @cached_property
    def id(self) -> str:
        facts = [self.framework, self.packages, self.local_builds, sys.platform, platform.machine()]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
