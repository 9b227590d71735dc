"""Each top-level name imports only from those before it."""

import ast
import importlib.util
import re

import networkx
from support import ROOT

ORDER = "base model toolchain validate read evidence graph solver emit rewrite pipeline commands report cli".split()  # noqa: SIM905
FILES = [path for path in (ROOT / "binopt").rglob("*.py") if path.parent != ROOT / "binopt" or path.name[0] != "_"]


def part(path):
    return path.relative_to(ROOT / "binopt").parts[0].removesuffix(".py")


def imports(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_top_level_is_as_the_manual_lists_it():
    assert {part(path) for path in FILES} == set(ORDER)
    table = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", table, re.M) == ORDER


def test_imports_run_one_way():
    edges = {(part(path), name.split(".")[1]) for path in FILES for name in imports(path) if name.startswith("binopt.")}
    assert [(a, b) for a, b in edges if b in ORDER and ORDER.index(b) > ORDER.index(a)] == []


def test_no_files_import_each_other():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in FILES}
    graph = networkx.DiGraph()
    for module, path in modules.items():
        graph.add_edges_from((module, name if name in modules else name.rpartition(".")[0]) for name in imports(path))
    assert [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1] == []


def test_the_readers_import_one_way():
    order = ["files", "cmake", "project", "definitions", "package", "errors"]
    for path in (path for path in FILES if part(path) == "read" and path.parent.name != "read"):
        used = {name.split(".")[2] for name in imports(path) if name.startswith("binopt.read.")}
        assert max(map(order.index, used), default=0) <= order.index(path.relative_to(ROOT).parts[2]), path


def test_one_module_imports_or_tools():
    assert [path.name for path in FILES if any(name.startswith("ortools") for name in imports(path))] == ["cpsat.py"]
