"""A folder of raw data, and the account of what became of each file in it."""

import re
from collections.abc import Collection, Iterable
from copy import copy
from pathlib import Path
from posixpath import basename, dirname, normpath

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.settings import DataSettings
from alzfuse.core.fingerprint import walk_files
from alzfuse.tables.findings import Finding, Findings, Refusal
from alzfuse.tables.sheets import read_rows
from alzfuse.tables.table import Table, read_table, stack
from alzfuse.tables.unfetched import UNFETCHED, refuse_unfetched

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
IMAGE_SUFFIXES = (".nii", ".nii.gz", ".mgz", ".mgh", ".img", ".dcm", ".v")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".7z")


def file_name(path: str) -> str:
    """Spell a relative path from params as `Download.files` does."""
    return normpath(path.replace("\\", "/"))


class Download:
    """A folder of raw data, and which of its files were used.

    Nothing writes to it. `files` are relative to `root`, in order, without hidden ones.
    """

    def __init__(self, root: Path, settings: DataSettings, findings: Findings) -> None:
        self.root, self.settings, self.findings = root, settings, findings
        if not root.is_dir():
            raise Refusal(
                "the raw data's folder is missing. Link your download there with `ln -s`", str(root)
            )
        try:
            names = list(walk_files(root))
        except OSError as error:
            raise Refusal(f"a folder cannot be read: {error.strerror}", error.filename) from None
        # Windows and Office leave these beside the real files.
        litter = re.compile(
            r"(?:^|/)(?:~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)|:Zone\.Identifier$"
        )
        self.files = [name for name in names if not litter.search(name)]
        self._tables = [name for name in self.files if name.lower().endswith(TABLE_SUFFIXES)]
        self._accounted: set[str] = set()
        self.tracers = set(settings.tracers.values())
        self.pet_section = "data"  # where params choose the PET that is being read

    def for_pet(self, name: str) -> "Download":
        """The same download and account, read with the settings of one of the study's PET scans."""
        if name == "pet":
            return self
        other = copy(self)
        other.settings, other.pet_section = self.settings.for_pet(name), f"data.pets.{name}"
        return other

    def with_pet_keys(self, message: str) -> str:
        """Point a message's `data.pet_` keys to the section of the PET that is being read."""
        return message.replace("data.pet_", f"{self.pet_section}.pet_")

    def no_pet_remedy(self, *keys: str) -> str:
        """Say which keys to set when no PET matches. The main PET can be left out instead."""
        remedy = "Set " + " and ".join(f"{self.pet_section}.{key}" for key in keys)
        return f"{remedy}, or data.images to [t1]" if self.pet_section == "data" else remedy

    def pass_over_tracer(self, names: Collection[str], tracer: str) -> None:
        """Note a PET of another tracer as unused, unless it is another of the study's."""
        if tracer not in self.tracers:
            self.pass_over(names, f"PET with another tracer ({tracer})")

    def tables(self, pattern: str) -> list[str]:
        """List the tables, at any depth, whose name without its suffix matches the regex."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return [name for name in self._tables if matches(basename(name).rpartition(".")[0])]

    def one_table(self, pattern: str, title: str) -> str | None:
        """Find the one table that matches, or None. Messages call it `title`.

        Names do not say which of two versions is the newer, so two are refused.
        """
        names = self.tables(pattern)
        if len(names) > 1:
            self.account(names)
            raise Refusal(f"there are several versions of {title}. Keep one", ", ".join(names))
        return names[0] if names else None

    def read(self, name: str, expected: Collection[str]) -> Table:
        """Read a table, whose header has any of the `expected` columns."""
        self.account([name])
        return read_table(self.root / name, expected, self.findings, name)

    def read_together(self, names: Collection[str], keys: list[str], title: str) -> Table:
        """Read many small tables as one. It has the columns `keys` even if there are none."""
        self.account(names)
        parts = {"": [(0, keys)]}
        for name in names:
            with self.findings.attempt():
                parts[name] = read_rows(self.root / name, name, keys, self.findings)
        return stack(title, parts, self.findings)

    def read_if(self, name: str, expected: Collection[str]) -> Table | None:
        """Read a table if it has an `expected` column, or else return None."""
        findings = Findings()
        try:
            table = read_table(self.root / name, expected, findings, name)
        except Refusal as refusal:
            if refusal.finding.what == UNFETCHED:
                self.pass_over([name], UNFETCHED)
            return None
        self.account([name])
        for each in findings.problems + findings.warnings:
            self.findings.warn(each.what, each.where)
        return table

    def wants(self, kind: str, found: bool) -> bool:
        """Tell whether the study uses this kind of image: as params say, or else if `found`."""
        images = self.settings.images
        if images is None and kind == "t1" and not found:
            for suffixes, what in (
                (ARCHIVE_SUFFIXES, "no image was found, but an archive was. Unpack it"),
                (IMAGE_SUFFIXES, "images were found, but none in this format's layout. Restore it"),
            ):
                if names := [name for name in self.files if name.lower().endswith(suffixes)]:
                    remedy = "or set data.images to [] to use the tables alone"
                    self.findings.problem(f"{what}, {remedy}", names[0])
            self.findings.warn("no T1 image was found, so only models that need none can run")
        return found if images is None else kind in images

    def wanted_pets(self, found: bool) -> list[str]:
        """Name the study's PET scans: `pet` if it is wanted, and each further one."""
        further = list(self.settings.pets)
        return ["pet", *further] if self.wants("pet", found) else further

    def account(self, names: Iterable[str]) -> None:
        """Mark files as dealt with, so that they are not listed as unused."""
        self._accounted.update(names)

    def pass_over(self, names: Collection[str], why: str) -> None:
        """Note one scan's or table's files as unused, unless they are accounted for."""
        if names and (first := next(iter(names))) not in self._accounted:
            self.account(names)
            self.findings.unused.append(Finding(why, dirname(first) if len(names) > 2 else first))

    def use(self, scans: Iterable[Scan]) -> None:
        """Mark scans as used, and check that their files were fetched.

        A long DICOM series is judged by its ends.
        """
        for scan in scans:
            self.account(scan.files)
            with self.findings.attempt():
                for name in dict.fromkeys([*scan.files[:8], scan.files[-1]]):
                    refuse_unfetched(self.root / name, name)

    def pass_over_the_rest(self) -> None:
        """List every file that is not yet accounted for as unused."""
        for name in self.files:
            if name.lower().endswith(ARCHIVE_SUFFIXES):
                self.pass_over([name], "an archive, which is not opened")
            elif name not in self._accounted:
                if "." not in basename(name) and not (self.root / name).exists():
                    self.findings.warn("a link leads nowhere, and may be a folder of data", name)
                self.pass_over([name], f"not a file that the format {self.settings.format} uses")
