"""Project settings: the nearest `binopt.toml`, or `[tool.binopt]` in a `pyproject.toml`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from ...base.paths import is_within
from ..files.cache import SourceTree, remembered
from ..files.layout import operator_directory
from .config import Config

_NAMES = ("binopt.toml", ".binopt.toml")


@remembered
def config_for(tree: SourceTree, folder: str) -> Config:
    """The settings in force in the absolute path `folder`. Raises BinoptError if they cannot be read."""
    parent = os.path.dirname(folder)
    is_root = os.path.exists(os.path.join(folder, ".git"))
    above = config_for(tree, parent) if parent != folder and (not is_root or _is_nested(folder)) else Config()
    if (own := _own(folder)) or is_root:
        above = _restricted(own or Config(), above)
    # The settings around the target of a link are about the same files.
    return _restricted(above, config_for(tree, os.path.realpath(folder))) if _is_link(folder) else above


@remembered
def config_of(tree: SourceTree, path: str | None) -> Config:
    """The settings for a file."""
    if not path:
        return Config()
    config = config_for(tree, os.path.dirname(os.path.abspath(path)))
    if beside := _beside_the_kernel(tree, operator_directory(tree, path)):
        config = _restricted(config, beside)
    return _restricted(config, config_for(tree, os.path.dirname(os.path.realpath(path)))) if _is_link(path) else config


@remembered
def _beside_the_kernel(tree: SourceTree, folder: str) -> Config | None:
    kernels = os.path.join(folder, "op_kernel")
    return config_for(tree, kernels) if os.path.exists(os.path.join(kernels, "binopt.toml")) else None


def _restricted(config: Config, other: Config) -> Config:
    """With the restrictions of other settings. Raises BinoptError if one conflicts with its own."""
    outer = {each.path: each for each in (*config.outer, other, *other.outer) if each.path not in (None, config.path)}
    findings = tuple(dict.fromkeys((*config.findings, *other.findings)))
    config = replace(config, outer=tuple(outer.values()), findings=findings)
    for name in config.operators:
        config.operator(name)
    return config


def _is_link(path: str) -> bool:
    return os.path.islink(path) and os.path.exists(path)


def _is_nested(repository: str) -> bool:
    """Whether it is a submodule, or lies below the working directory: then the user's project is a larger one."""
    cwd = os.getcwd()
    return os.path.isfile(os.path.join(repository, ".git")) or (repository != cwd and is_within(repository, cwd))


def _own(folder: str) -> Config | None:
    if not (paths := list(_settings_files(folder))):
        return None
    from .settings_file import read_settings

    return read_settings(paths)


def is_settings_file(path: str) -> bool:
    return os.path.basename(path).lower() in (*_NAMES, "pyproject.toml")


def _settings_files(folder: str) -> Iterator[str]:
    """In any letter case, as on the file systems that ignore it."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        names = [name for name in ("binopt.toml", "pyproject.toml") if os.path.lexists(os.path.join(folder, name))]
    for name in sorted((name for name in names if name.lower() in _NAMES), reverse=True):
        yield os.path.join(folder, name)
    if "pyproject.toml" in names and os.path.isfile(shared := os.path.join(folder, "pyproject.toml")):
        yield shared
