"""Pretrained weights by name: from the folder `ALZFUSE_WEIGHTS`, or else from Hugging Face."""

import os
from functools import cache
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest

WEIGHTS_FILE = "model.safetensors"


def weights_digest(name: str) -> str:
    file = weights_file(name)
    return _digest(file, file.stat().st_ctime_ns)


@cache
def _digest(file: Path, changed: int) -> str:
    return file_digest(file)


def weights_file(name: str) -> Path:
    page = f"https://huggingface.co/timm/{name}"
    if folder := os.environ.get("ALZFUSE_WEIGHTS"):
        file = Path(folder, name, WEIGHTS_FILE)
        if not file.is_file():
            raise InputError(f"ALZFUSE_WEIGHTS is set, but {file} is missing. Get it from {page}")
        return file
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(kept := try_to_load_from_cache(f"timm/{name}", WEIGHTS_FILE), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(f"timm/{name}", WEIGHTS_FILE))
    except Exception as error:
        raise InputError(
            f"the pretrained weights of {name} could not be fetched ({type(error).__name__}). Save "
            f"{WEIGHTS_FILE} from {page} in FOLDER/{name}/, and set ALZFUSE_WEIGHTS=FOLDER"
        ) from None
