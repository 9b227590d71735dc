"""The layers of docs/architecture.md are those of the code."""

import ast
import importlib.util
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n## ")[0]
LAYERS = {
    name: number
    for number, modules in enumerate(re.findall(r"^\| [\w ]+ \| (`.*?`) \|", TABLE, re.M))
    for name in re.findall(r"`(\w+)`", modules)
}
FILES = [path for path in (ROOT / "binopt").rglob("*.py") if path.parent.name != "binopt" or path.name[0] != "_"]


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


def test_every_module_has_a_layer():
    assert {part(path) for path in FILES} == LAYERS.keys()


def test_imports_run_one_way():
    upward = [
        (part(path), name)
        for path in FILES
        for name in imports(path)
        if name.startswith("binopt.") and LAYERS.get(name.split(".")[1], 0) > LAYERS[part(path)]
    ]
    assert upward == []


def test_one_module_imports_or_tools():
    assert [path.name for path in FILES if any(name.startswith("ortools") for name in imports(path))] == ["cpsat.py"]
