"""Each top-level name imports only from those before it."""

import ast
import importlib.util
import re

from support import ROOT

ORDER = "base model toolchain validate read evidence graph solver emit rewrite commands cli".split()  # noqa: SIM905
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


def test_one_module_imports_or_tools():
    assert [path.name for path in FILES if any(name.startswith("ortools") for name in imports(path))] == ["cpsat.py"]
