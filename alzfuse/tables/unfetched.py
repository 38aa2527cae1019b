"""Files that stand in for content which git-annex, DataLad or Git LFS has yet to fetch."""

from pathlib import Path

from alzfuse.tables.findings import Refusal

UNFETCHED = (
    "a link to content that was not fetched, or has moved. Fetch it with `datalad get`, "
    "`git annex get` or `git lfs pull`, or mend the link"
)
# How the text starts that those tools leave in place of a file. Git LFS keeps it under 1,024 bytes.
POINTERS = (b"version https://git-lfs.github.com/spec/", b"/annex/objects/", b".git/annex/objects/")
MAX_POINTER_BYTES = 1024


def is_unfetched(path: Path) -> bool:
    """Tell whether a file is a pointer or a broken link in place of its content."""
    try:
        small = path.stat().st_size < MAX_POINTER_BYTES and path.is_file()
        # Where links are not supported, git writes a link's target as the file's text.
        return small and path.read_bytes().replace(b"../", b"").startswith(POINTERS)
    except OSError as error:
        return isinstance(error, FileNotFoundError) and path.is_symlink()


def refuse_unfetched(path: Path, name: str) -> None:
    """Refuse a file whose content was not fetched. The message calls it `name`."""
    if is_unfetched(path):
        raise Refusal(UNFETCHED, name)
