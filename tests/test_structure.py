"""The shape of the source. import-linter holds the layers."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import functionz

RELEASED_TWICE = {"Tool", "Trace"}  # `functionz.sessions` has its own of each


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside a function, and those for types alone, count too."""
    graph = grimp.build_graph("functionz", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "functionz.core.context" in TopologicalSorter(imports).static_order()


def test_a_class_name_means_one_thing():
    root, homes = Path(functionz.__file__).parent, defaultdict(set)
    for file in (file for folder in (root, *root.iterdir()) for file in folder.rglob("*.py")):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].add(str(file.relative_to(root)))
    assert {
        name: files for name, files in homes.items() if len(files) > 1 and name not in RELEASED_TWICE
    } == {}
