"""Output folders, beside the user's own files and inside the user's git repository."""

import hashlib
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json, write_text
from alzfuse.core.ignoring import make_private
from alzfuse.core.output_folder import OutputFolder
from tests.pipeline.tables import contents

PATTERNS = ("table.csv", "pages/*.html", "report/figures/roc.svg")
FIRST = {"table.csv": "1", "pages/ann.html": "1", "report/figures/roc.svg": "1"}
SECOND = {"table.csv": "2", "pages/bob.html": "2"}
RECORD = ".alzfuse-try.json"


def write(folder, files, command="try", **options):
    with OutputFolder(folder, command, PATTERNS, **{"private": True} | options).writing() as made:
        plant(made, files)


def plant(folder, files):
    for name, text in files.items():
        write_text(folder / name, text)


def visible(folder):
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    return {name: (folder / name).read_text() for name in names if "/." not in f"/{name}"}


def refused(folder, files, message, **options):
    before = contents(folder.parent)
    with pytest.raises(InputError, match=message):
        write(folder, files, **options)
    assert contents(folder.parent) == before


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True).stdout


def addable(repository):
    listed = git(repository, "ls-files", "-z", "--others", "--exclude-standard")
    return set(listed.decode().split("\0")[:-1])


@pytest.fixture
def out(tmp_path):
    git(tmp_path, "init")
    return tmp_path / "out"


def test_a_second_run_leaves_nothing_of_the_first_and_all_of_the_users(out):
    own = {"notes.txt": "mine", "pages/index.html": "mine"}
    plant(out, own)
    write(out, FIRST)
    write(out, SECOND)
    assert visible(out) == own | SECOND
    assert not (out / "report").exists()
    assert addable(out) == set(own)
    assert not [file for file in out.rglob(".*") if b"ann" in file.read_bytes()]


@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from([*FIRST | SECOND])))))
def test_no_order_of_runs_and_edits_loses_a_users_file(tmp_path_factory, steps):
    out, own, ours = tmp_path_factory.mktemp("out"), {}, {}
    for number, (by_user, names) in enumerate(steps):
        files = dict.fromkeys(names, str(number))
        if by_user:
            plant(out, files)
            own |= files
        elif own.keys() & {*files, *ours}:
            with pytest.raises(InputError, match="nothing was written"):
                write(out, files, private=False)
        else:
            write(out, files, private=False)
            ours = files
        assert visible(out) == ours | own


def test_a_folder_without_a_record_is_refused_before_the_work(out):
    plant(out, FIRST)
    with pytest.raises(InputError, match=r"table.csv is not on record(.|\n)*0\.1\.0"):
        OutputFolder(out, "try", PATTERNS).check(SECOND)


def test_one_command_leaves_anothers_files(out):
    out.mkdir()
    write(out, {"table.csv": "1"}, "other")
    refused(out, SECOND, "not on record")
    write(out, {"pages/bob.html": "2"})
    assert set(visible(out)) == set(SECOND) and not addable(out)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_under_any_name(out, link):
    write(out, FIRST)
    link(out.with_name("input.csv"), out / "table.csv")
    refused(out, SECOND, "table.csv is an input", inputs={out.with_name("input.csv"): "a table"})


@pytest.mark.parametrize("name", ["table.csv", "pages", ".gitignore"])
def test_nothing_is_written_through_a_link(out, name):
    write(out, FIRST)
    (out / name).rename(out.with_name("elsewhere"))
    (out / name).symlink_to(out.with_name("elsewhere"))
    refused(out, SECOND, name)


def test_nothing_is_removed_through_a_link_and_the_folder_may_be_one(out):
    write(out, FIRST)
    (out / "report").rename(out.with_name("kept"))
    (out / "report").symlink_to(out.with_name("kept"))
    out.with_name("link").symlink_to(out)
    write(out.with_name("link"), SECOND)
    assert visible(out.with_name("kept")) == {"figures/roc.svg": "1"}
    assert visible(out) == SECOND


@pytest.mark.parametrize("name", ["pages", "table.csv/mine"])
def test_a_file_and_a_folder_do_not_replace_each_other(out, name):
    plant(out, {name: "mine"})
    refused(out, SECOND, "nothing was written")


def test_a_name_that_differs_in_case_alone_is_the_same_file(out):
    """As a file system that ignores case shows it."""
    write(out, {"pages/Ann.html": "1"})
    (out / "pages/ann.html").hardlink_to(out / "pages/Ann.html")
    write(out, {"pages/ann.html": "2"})
    assert visible(out) == {"pages/ann.html": "2"}


def test_a_record_can_claim_only_names_that_the_command_writes(out):
    own = {"thesis.html": "mine", "out/notes.txt": "mine", "out/.git-config": "mine"}
    plant(out.parent, own)
    (out / "pages").mkdir()
    names = [
        "pages/../../thesis.html",
        str(out.parent / "thesis.html"),
        "notes.txt",
        "pages/\0.html",
    ]
    claims = {name: [hashlib.sha256(b"mine").hexdigest()] for name in names}
    write_json(out / RECORD, {"files": claims})
    write(out, SECOND)
    assert all((out.parent / name).exists() for name in own)


@pytest.mark.parametrize("text", ["", "[]", '{"files": 1}', '{"files": {"table.csv": null}}'])
def test_a_damaged_record_claims_nothing(out, text):
    write(out, FIRST)
    (out / RECORD).write_text(text)
    refused(out, SECOND, "not on record")


def test_a_failure_leaves_the_earlier_run_or_no_folder(out):
    write(out, FIRST)
    before = contents(out.parent)
    for folder in (out, out.parent / "new/deeper"):
        with pytest.raises(KeyError), OutputFolder(folder, "try", PATTERNS, {}, True).writing():
            raise KeyError
    assert contents(out.parent) == before


def test_two_runs_at_once_take_turns(out):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda files: write(out, files), [FIRST, SECOND] * 4))
    assert visible(out) in (FIRST, SECOND)


def press_ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize("stop", [press_ctrl_c, lambda: os.kill(os.getpid(), signal.SIGKILL)])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_stop_at_any_rename_mixes_no_runs_and_the_next_run_finishes(out, stop):
    own = {"pages/index.html": "mine"}

    def write_until(last):
        renames = count()

        def stopping(move):
            return lambda *paths: stop() if next(renames) == last else move(*paths)

        os.rename, os.replace = stopping(os.rename), stopping(os.replace)
        write(out, SECOND)

    for last in count():
        shutil.rmtree(out, ignore_errors=True)
        plant(out, own)
        write(out, FIRST)
        if not (child := os.fork()):
            try:
                write_until(last)
                os._exit(0)
            finally:
                os._exit(1)
        finished = os.waitpid(child, 0)[1] == 0
        left = visible(out).items()
        if stop is press_ctrl_c:
            assert dict(left) in (own | FIRST, own | SECOND)
        assert own.items() <= left
        assert left <= (own | FIRST).items() or left <= (own | SECOND).items()
        assert addable(out) == set(own)
        write(out, SECOND)
        assert visible(out) == own | SECOND and not list(out.glob(".alzfuse*.partial"))
        if finished:
            break
    assert last > 8


@pytest.mark.parametrize("rules", [b"*.log", b"caf\xe9\r\n!*.csv\r\n!*.html\r\n", b"", None])
@pytest.mark.parametrize("place", [".", "pages"])
def test_the_users_gitignore_keeps_its_bytes_and_names_nobody(out, rules, place):
    repository, file = out.parent, out.parent / place / ".gitignore"
    plant(repository, {"mine.csv": "", "pages/mine.txt": "", "data/table.csv": ""})
    if rules is not None:
        file.write_bytes(rules)
        file.chmod(0o664)
    before = addable(repository)
    write(repository, FIRST)
    once = file.read_bytes()
    write(repository, FIRST)
    assert addable(repository) == before | {".gitignore"}
    assert not [name for name in addable(repository) if b"ann" in (repository / name).read_bytes()]
    assert file.read_bytes() == once and once.startswith(rules or b"#")
    assert not rules or file.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("name", ["a b", "[ab]", "a*", "é#!"])
def test_an_odd_name_is_ignored_and_hides_no_other(out, name):
    plant(out, {"pages/a.html": "mine"})
    write(out, {f"pages/{name}.html": "1"})
    assert addable(out) == {"pages/a.html"}


def test_a_file_that_git_tracks_gets_nobodys_data(out):
    plant(out, {"table.csv": "mine"})
    git(out, "add", "table.csv")
    shutil.rmtree(out)
    refused(out, FIRST, "git tracks table.csv")


def test_aggregate_results_may_be_committed(out):
    write(out, FIRST, private=False)
    assert addable(out) == {*FIRST, RECORD}


def test_a_private_folder_is_ignored_whole_only_if_it_is_new(out):
    for folder in (out, out.parent):
        make_private(folder, "try", ["/ours"])
        plant(folder, {"ours": "", "theirs": ""})
    assert addable(out.parent) == {"theirs", ".gitignore"}
