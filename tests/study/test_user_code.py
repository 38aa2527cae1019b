"""What stands for the user's code in a cache key, and how that code is imported."""

import sys

import pytest

from alzfuse.core.errors import InputError
from alzfuse.core.plugins import import_object, use_plugins
from alzfuse.core.revisions import library_version
from alzfuse.core.user_code import code_versions
from alzfuse.models.registry import parse_model

FILES = {
    "plugins/mine.py": "import scipy.stats\nfrom .parts import one\nVALUE = one.VALUE\n",
    "plugins/parts/one.py": "VALUE = 1\n\n\ndef later():\n    from plugins.parts import two\n",
    "plugins/parts/two.py": "",
    "plugins/other.py": "",
    "plugins/weights.json": "[1]",
    "plugins/notes.md": "",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture
def study(tmp_path):
    use_plugins(write(tmp_path / "study", FILES))
    return tmp_path / "study"


@pytest.mark.parametrize("name", FILES)
def test_a_plugin_is_known_by_the_files_that_it_can_read(study, name):
    before = code_versions("plugins.mine:VALUE")
    assert before["scipy"] == library_version("scipy")
    write(study, {name: FILES[name] + "\n"})
    unrelated = name in ("plugins/other.py", "plugins/notes.md")
    assert (code_versions("plugins.mine:VALUE") == before) == unrelated


def test_a_plugin_that_imports_by_name_is_known_by_every_file(study):
    write(study, {"plugins/mine.py": "from importlib import import_module\n"})
    before = code_versions("plugins.mine:VALUE")
    write(study, {"plugins/other.py": "\n"})
    assert code_versions("plugins.mine:VALUE") != before


def test_a_package_that_is_edited_in_place_is_known_by_its_source(study, tmp_path, monkeypatch):
    write(tmp_path / "lab", {"labnets/__init__.py": "", "labnets/net.py": "", "labtools.py": ""})
    write(study, {"plugins/mine.py": "import labtools\n"})
    monkeypatch.syspath_prepend(tmp_path / "lab")
    for path, file in (("labnets.net:Net", "labnets/net.py"), ("plugins.mine:A", "labtools.py")):
        before = code_versions(path)
        write(tmp_path / "lab", {file: "\n"})
        assert code_versions(path) != before
    assert code_versions("statsmodels.api:Logit") == {"statsmodels": library_version("statsmodels")}


def test_an_edit_or_another_study_is_imported_anew_and_nothing_is_written(study, tmp_path):
    other = write(tmp_path / "other", FILES | {"plugins/parts/one.py": "VALUE = 3\n"})
    found = []
    for root, value in ((study, 1), (study, 2), (other, 3)):
        write(root, {"plugins/parts/one.py": f"VALUE = {value}\n"})  # one size, and one second
        use_plugins(root)
        found.append(import_object("plugins.mine.VALUE"))
    assert found == [1, 2, 3] and not list(tmp_path.rglob("__pycache__"))
    assert str(study) not in sys.path


@pytest.mark.parametrize(
    ("source", "path", "message"),
    [
        ("", "plugins.mien:A", "m.model: plugins.mien:A cannot be imported.*plugins.mien"),
        ("", "plugins.mine:A", "has no attribute 'A'"),
        ("\n1 / 0", "plugins.mine:A", r"ZeroDivisionError.*mine.py, line 2"),
        ("def A(:", "plugins.mine:A", r"SyntaxError.*mine.py, line 1"),
        ("", "sklearn.svm.SVC", "write {model: sklearn, estimator: sklearn.svm.SVC}"),
        ("import alzfuse\nclass A(alzfuse.Model): ...", "plugins.mine:A", "method fit and predict"),
        ("", "plugins/mine.py", "unknown model"),
    ],
)
def test_a_fault_in_a_plugin_is_named(study, source, path, message):
    use_plugins(write(study, {"plugins/mine.py": source}))
    with pytest.raises(InputError, match=message):
        parse_model({"model": path}, "m")
