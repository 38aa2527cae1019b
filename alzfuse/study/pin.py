"""The pin: `requirements.txt` names a study's alzfuse and numerical libraries."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from alzfuse.core.errors import InputError
from alzfuse.core.files import CODE_ROOT, write_text
from alzfuse.core.revisions import ABSENT, LIBRARIES, Versions, library_version
from alzfuse.core.version import __version__
from alzfuse.study.git import git

HEADER = "# The versions that this study runs on. `alzfuse upgrade` moves them to those installed."
REMEDY = (
    "Run `pip install -r requirements.txt` to get the pinned versions back, or `alzfuse upgrade` "
    "to move the study to the installed ones. That says first what will be recomputed"
)
FROM_GIT = re.compile(r"alzfuse @ git\+(\S+)@([0-9a-f]{40})\s+# (\S+)\s*")


@dataclass(frozen=True)
class Release:
    """A version of alzfuse. One from a git repository has its `url` and `commit` too."""

    version: str
    url: str = ""
    commit: str = ""

    def __str__(self) -> str:
        return f"alzfuse {self.version}" + f" at commit {self.commit[:10]}" * bool(self.commit)

    @property
    def requirement(self) -> str:
        if self.commit:
            return f"alzfuse @ git+{self.url}@{self.commit}  # {self.version}"
        return f"alzfuse=={self.version}"

    def matches(self, other: "Release") -> bool:
        """Compare versions, and commits if both have one. A wheel or a container has none."""
        return self.version == other.version and len({self.commit, other.commit} - {""}) < 2


def installed_release() -> Release:
    """The alzfuse that is running."""
    if (CODE_ROOT / ".git").exists() and (CODE_ROOT / "setup.cfg").is_file():
        with suppress(InputError):  # a repository without a commit, or another user's
            origin = git(CODE_ROOT, "config", "--default", "", "remote.origin.url").strip()
            commit = git(CODE_ROOT, "rev-parse", "HEAD").strip()
            return Release(__version__, _public_url(origin), commit)
    for each in distributions(name="alzfuse", path=[str(CODE_ROOT)]):
        source = json.loads(each.read_text("direct_url.json") or "{}")
        if source.get("vcs_info", {}).get("vcs") == "git":
            return Release(__version__, source["url"], source["vcs_info"]["commit_id"])
    return Release(__version__)


def _public_url(origin: str) -> str:
    """As pip takes it, and without any password or token, since the pin is committed."""
    if scp := re.fullmatch(r"(\w+@[\w.-]+):(.+)", origin):
        return f"ssh://{scp[1]}/{scp[2]}"
    url = urlsplit(origin)
    if url.scheme in ("http", "https"):
        return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return origin if url.scheme == "ssh" and not url.password else CODE_ROOT.as_uri()


def pinned_release(file: Path) -> Release | None:
    """The alzfuse that a pin names."""
    if found := next(filter(None, map(FROM_GIT.fullmatch, _lines(file))), None):
        return Release(found[3], found[1], found[2])
    version = pinned_versions(file).get("alzfuse")
    return Release(version) if version else None


def pinned_versions(file: Path) -> Versions:
    """The packages that a pin holds to one version."""
    exact = (
        (name, each.version)
        for name, requirement in map(_requirement, _lines(file))
        for each in (requirement.specifier if requirement else ())
        if each.operator == "=="
    )
    return {name: version.partition("+")[0] for name, version in exact}


def write_pin(file: Path) -> None:
    """Pin what is installed. The user's own lines stay, after ours."""
    installed = {name: library_version(name) for name in sorted(LIBRARIES.values())}
    ours = [f"{name}=={version}" for name, version in installed.items() if version != ABSENT]
    own = [
        line
        for line in _lines(file)
        if line != HEADER and _requirement(line)[0] not in ("alzfuse", *installed)
    ]
    write_text(file, "\n".join([HEADER, installed_release().requirement, *ours, *own, ""]))


def check_alzfuse(file: Path) -> None:
    """Refuse to work on a study with another alzfuse than its pin names."""
    if (file.parent / "alzfuse/__init__.py").is_file():
        return  # the checkout, whose history holds its code
    if (pinned := pinned_release(file)) is None:
        raise InputError(
            f"{file} pins no version of alzfuse. Run `alzfuse upgrade` to pin this one"
        )
    if not pinned.matches(running := installed_release()):
        raise InputError(f"this study is pinned to {pinned}, and this is {running}. {REMEDY}")


def check_libraries(file: Path, stamps: Mapping[str, Versions]) -> None:
    """Refuse if a library that some stage uses is not the pinned one."""
    pinned = pinned_versions(file)
    faults: dict[str, list[str]] = {}
    for stage, versions in stamps.items():
        for name, version in versions.items():
            if pinned.get(canonicalize_name(name), version) != version:
                what = f"{name} is {version} here, and pinned to {pinned[canonicalize_name(name)]}"
                faults.setdefault(what, []).append(stage)
    if faults:
        lines = [
            f"{what}. These stages use it: {', '.join(each)}." for what, each in faults.items()
        ]
        raise InputError("\n".join([*lines, REMEDY]))


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8-sig").splitlines() if file.is_file() else []


def _requirement(line: str) -> tuple[str, Requirement | None]:
    """A line's package. Comments and pip's options have none."""
    try:
        requirement = Requirement(re.sub(r"(^|\s)#.*", "", line))
    except InvalidRequirement:
        return "", None
    return canonicalize_name(requirement.name).removesuffix("-cpu"), requirement
