"""The model folder, format version 2. Loading it runs no code without its user's consent."""

import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json, write_json, write_text
from alzfuse.core.keys import Stored, content_key
from alzfuse.core.output_folder import OutputFolder
from alzfuse.core.plugins import IMPORT_PATH, PLUGINS, use_plugins
from alzfuse.core.settings import parse_settings
from alzfuse.deploy.contents import Contents, Split
from alzfuse.deploy.migration import migrated_contents
from alzfuse.deploy.reference import Reference
from alzfuse.models.adapters.estimator import Sklearn, untrusted_types
from alzfuse.models.contract import Model
from alzfuse.models.reduced import fit_name
from alzfuse.models.registry import parse_model
from alzfuse.tables.findings import printable

FORMAT, VERSION = "alzfuse model", 2
MANIFEST, CONTENTS, REFERENCE, CARD = "manifest.json", "model.json", "reference.json", "README.md"
FITS = "fits"
# What file managers and Python leave behind. No model reads these, unless it wrote them.
LITTER = (".*", "Thumbs.db", "desktop.ini", "*.pyc", "*:Zone.Identifier")
AGAIN = "Copy the folder again, or export it again"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    contents: Contents
    reference: Reference
    digests: Mapping[str, str]

    @classmethod
    def load(cls, path: Path, trust_code: bool = False) -> "ModelFolder":
        """Check every file against the manifest, and read the settings."""
        version, listed = _read_manifest(path)
        found = {n: each for n, each in _digests(path).items() if n in listed or not _is_litter(n)}
        for names, fault in (
            (listed.keys() - found.keys(), "is missing"),
            (found.keys() - listed.keys(), "is no part of the model"),
            ({name for name in listed if found.get(name) != listed[name]}, "is damaged or edited"),
        ):
            if names:
                raise InputError(f"{path}: {printable(min(names))} {fault}. {AGAIN}")
        stored = migrated_contents(_read(path / CONTENTS), version)
        contents = parse_settings(Contents, stored, CONTENTS)
        reference = parse_settings(Reference, _read(path / REFERENCE), REFERENCE)
        folder = cls(path.resolve(), contents, reference, found)
        if not trust_code and (code := folder._outside_code()):
            raise InputError(
                f"{path} runs code from outside alzfuse, which could do anything that you can: "
                f"{printable(', '.join(code))}. If you trust its author, and have read any files "
                f"in {path / PLUGINS}, add --trust-code (in Python, trust_code=True)"
            )
        folder.models()
        return folder

    def models(self) -> dict[str, Model]:
        """Each branch's and baseline's model. From now on, `plugins` means this folder's."""
        use_plugins(self.path)
        exported = self.contents.exported
        return {name: parse_model(b.recipe, f"{CONTENTS}: {name}") for name, b in exported.items()}

    def _outside_code(self) -> list[str]:
        """List the code that needs consent, without importing it or relying on `code`."""
        code = []
        for name, branch in self.contents.exported.items():
            if IMPORT_PATH.fullmatch(kind := str(branch.recipe.get("model"))):
                code.append(kind)
                continue
            model = parse_model(branch.recipe, f"{CONTENTS}: {name}")
            code += model.code_to_trust()
            for split in self.contents.fits if isinstance(model, Sklearn) else ():
                for without in branch.reduced():
                    code += untrusted_types(self.path / _fit_path(fit_name(name, without), split))
        return list(dict.fromkeys(code))

    def fit(self, branch: str, split: Split) -> Stored:
        """One fold's fitted model."""
        name = _fit_path(branch, split)
        files = {key: value for key, value in self.digests.items() if key.startswith(f"{name}/")}
        return Stored(self.path / name, content_key(name, files))


def check_folder(path: Path) -> None:
    """A model is handed on as a whole folder, so that must be empty or an earlier export."""
    earlier = set(_output(path).check())
    if not earlier and any(not entry.name.startswith(".") for entry in path.glob("*")):
        raise InputError(f"{path} is not empty. Export to a new folder")
    _output(path).check([MANIFEST, CONTENTS, REFERENCE, CARD])
    for file in filter(Path.is_file, _parts(path)):
        if (name := file.relative_to(path).as_posix()) not in earlier and not _is_litter(name):
            raise InputError(f"{file} is no part of the earlier export. Move it away")


def write_folder(
    path: Path,
    contents: Contents,
    reference: Reference,
    card: str,
    fits: Mapping[tuple[str, Split], Path],
    plugins: Mapping[str, Path],
) -> None:
    """Write the model folder. `fits` are folders, and `plugins` files by their name in it.

    Both are copied, since links would lead into a cache or a study.
    """
    check_folder(path)
    with replace(_output(path), private=bool(contents.with_training_rows)).writing() as made:
        for name, source in plugins.items():
            (made / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, made / name)
        for key, source in fits.items():
            shutil.copytree(source, made / _fit_path(*key), copy_function=shutil.copyfile)
        write_json(made / CONTENTS, contents.model_dump(mode="json", by_alias=True))
        write_json(made / REFERENCE, reference.model_dump(mode="json"))
        write_text(made / CARD, card)
        write_json(made / MANIFEST, {"format": FORMAT, "version": VERSION, "files": _digests(made)})


def _output(path: Path) -> OutputFolder:
    patterns = [MANIFEST, CONTENTS, REFERENCE, CARD, f"{FITS}/*", f"{PLUGINS}/*"]
    return OutputFolder(path, "export", patterns)


def _fit_path(branch: str, split: Split) -> str:
    return f"{FITS}/{branch}/repeat{split[0]}-fold{split[1]}"


def _read(file: Path) -> Any:
    try:
        return read_json(file)
    except (ValueError, RecursionError):
        raise InputError(f"{file} is damaged. {AGAIN}") from None


def _read_manifest(path: Path) -> tuple[int, dict[str, str]]:
    """The format's version, and each file's digest."""
    _refuse_link(path / MANIFEST)
    manifest = _read(path / MANIFEST) if (path / MANIFEST).is_file() else None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{path} is no model folder. `alzfuse export` makes one from a study")
    version = manifest.get("version")
    if type(version) is not int or not 1 <= version <= VERSION:
        raise InputError(
            f"{path} has format version {version!r}, and this alzfuse reads up to "
            f"version {VERSION}. Install the alzfuse that its {CARD} names"
        )
    return version, parse_settings(dict[str, str], manifest.get("files"), f"{MANIFEST}: files")


def _digests(path: Path) -> dict[str, str]:
    """Digest the files on disk, never a path that a manifest names. The card may be edited."""
    entries = [path / CONTENTS, path / REFERENCE, path / FITS, path / PLUGINS, *_parts(path)]
    for entry in entries:
        _refuse_link(entry)
    files = list(filter(Path.is_file, entries))
    with ThreadPoolExecutor(4) as threads:
        digests = threads.map(file_digest, files)
        return {f.relative_to(path).as_posix(): d for f, d in zip(files, digests, strict=True)}


def _parts(path: Path) -> list[Path]:
    return sorted(entry for name in (FITS, PLUGINS) for entry in (path / name).rglob("*"))


def _is_litter(name: str) -> bool:
    return any(fnmatchcase(part, each) for part in name.split("/") for each in LITTER)


def _refuse_link(entry: Path) -> None:
    if entry.is_symlink():
        raise InputError(
            f"{printable(str(entry))} is a link, and a model may not reach outside its folder. "
            "If you trust where it leads, copy the folder with `cp -RL`"
        )
