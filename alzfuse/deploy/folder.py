"""The model folder, format version 2. It holds JSON and safetensors, so loading runs no code."""

import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json, write_json, write_text
from alzfuse.core.keys import Stored, content_key
from alzfuse.core.output_folder import OutputFolder
from alzfuse.core.settings import parse_settings
from alzfuse.deploy.contents import Contents, Split
from alzfuse.deploy.migration import migrated_recipe
from alzfuse.deploy.reference import Reference
from alzfuse.models.contract import Model
from alzfuse.models.registry import parse_model
from alzfuse.tables.findings import printable

FORMAT, VERSION = "alzfuse model", 2
MANIFEST, CONTENTS, REFERENCE, CARD = "manifest.json", "model.json", "reference.json", "README.md"
FITS = "fits"
PLAIN_DATA = (".json", ".safetensors")
AGAIN = "Copy the folder again, or export it again"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    contents: Contents
    reference: Reference
    models: Mapping[str, Model]
    digests: Mapping[str, str]

    @classmethod
    def load(cls, path: Path) -> "ModelFolder":
        (version, listed), found = _read_manifest(path), _digests(path)
        for names, fault in (
            (listed.keys() - found.keys(), "is missing"),
            (found.keys() - listed.keys(), "is no part of the model"),
            ({name for name in listed if found.get(name) != listed[name]}, "is damaged or edited"),
        ):
            if names:
                raise InputError(f"{path}: {printable(min(names))} {fault}. {AGAIN}")
        contents = parse_settings(Contents, _read(path / CONTENTS), CONTENTS)
        reference = parse_settings(Reference, _read(path / REFERENCE), REFERENCE)
        models = {
            name: parse_model(migrated_recipe(branch.recipe, version), f"{CONTENTS}: {name}")
            for name, branch in contents.branches.items()
        }
        return cls(path.resolve(), contents, reference, models, found)

    def fit(self, branch: str, split: Split) -> Stored:
        name = _fit_name(branch, split)
        files = {key: value for key, value in self.digests.items() if key.startswith(f"{name}/")}
        return Stored(self.path / name, content_key(files))


def check_folder(path: Path) -> None:
    """A model is handed on as a whole folder, so that must be empty or an earlier export."""
    earlier = set(_output(path).check())
    if not earlier and any(not entry.name.startswith(".") for entry in path.glob("*")):
        raise InputError(f"{path} is not empty. Export to a new folder")
    _output(path).check([MANIFEST, CONTENTS, REFERENCE, CARD])
    for file in (path / FITS).rglob("*"):
        if _is_part(file) and file.relative_to(path).as_posix() not in earlier:
            raise InputError(f"{file} is no part of the earlier export. Move it away")


def write_folder(
    path: Path,
    contents: Contents,
    reference: Reference,
    card: str,
    fits: Mapping[tuple[str, Split], Path],
) -> None:
    """Fits are copied, since links lead into a cache."""
    check_folder(path)
    with _output(path).writing() as made:
        for key, source in fits.items():
            shutil.copytree(source, made / _fit_name(*key), copy_function=shutil.copyfile)
        write_json(made / CONTENTS, contents.model_dump(mode="json", by_alias=True))
        write_json(made / REFERENCE, reference.model_dump(mode="json"))
        write_text(made / CARD, card)
        write_json(made / MANIFEST, {"format": FORMAT, "version": VERSION, "files": _digests(made)})


def _output(path: Path) -> OutputFolder:
    return OutputFolder(path, "export", [MANIFEST, CONTENTS, REFERENCE, CARD, f"{FITS}/*"])


def _fit_name(branch: str, split: Split) -> str:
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
    """Of what is there, so that no name in a manifest is ever opened. The card may be edited."""
    _refuse_link(path / FITS)
    entries = [path / CONTENTS, path / REFERENCE, *sorted((path / FITS).rglob("*"))]
    for entry in entries:
        _refuse_link(entry)
    files = list(filter(_is_part, entries))
    with ThreadPoolExecutor(4) as threads:
        digests = threads.map(file_digest, files)
        return {f.relative_to(path).as_posix(): d for f, d in zip(files, digests, strict=True)}


def _is_part(entry: Path) -> bool:
    """File managers leave their own files behind, and no model reads those."""
    return entry.suffix in PLAIN_DATA and entry.name[0] != "." and entry.is_file()


def _refuse_link(entry: Path) -> None:
    if entry.is_symlink():
        raise InputError(
            f"{printable(str(entry))} is a link, and a model may not reach outside its folder. "
            "If you trust where it leads, copy the folder with `cp -RL`"
        )
