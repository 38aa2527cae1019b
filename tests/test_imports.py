from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    """The graph has imports inside functions too. A circle raises an error that lists it."""
    graph = grimp.build_graph("alzfuse", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "alzfuse.report.page" in imports["alzfuse.deploy.validation"]  # inside a function
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
