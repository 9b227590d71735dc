"""Project settings: the nearest `binopt.toml`, or `[tool.binopt]` in a `pyproject.toml`."""

from __future__ import annotations

import os
from dataclasses import replace

from ..files.cache import SourceTree, remembered
from ..files.folders import entries, listing
from ..files.layout import KERNEL, operator_directory, project_around
from .config import Config

_NAMES = ("binopt.toml", ".binopt.toml")


@remembered
def config_for(tree: SourceTree, folder: str) -> Config:
    """The settings in force in the absolute path `folder`. Raises BinoptError if they cannot be read."""
    parent, name = os.path.split(folder)
    above = config_for(tree, parent) if name and _continues_upwards(tree, folder) else Config()
    if (own := _own(tree, folder)) or ".git" in entries(tree, folder):
        above = _restricted(own or Config(), above)
    if name in listing(tree, parent).links and os.path.exists(folder):  # settings around its target are about it too
        return _restricted(above, config_for(tree, os.path.realpath(folder)))
    return above


@remembered
def config_of(tree: SourceTree, path: str | None) -> Config:
    """The settings for a file."""
    if not path:
        return Config()
    config = config_for(tree, os.path.dirname(os.path.abspath(path)))
    if "binopt.toml" in entries(tree, kernels := os.path.join(operator_directory(tree, path), KERNEL)):
        config = _restricted(config, config_for(tree, kernels))
    if os.path.islink(path) and os.path.exists(path):
        config = _restricted(config, config_for(tree, os.path.dirname(os.path.realpath(path))))
    return config


def is_settings_file(path: str) -> bool:
    return os.path.basename(path).lower() in (*_NAMES, "pyproject.toml")


def _restricted(config: Config, other: Config) -> Config:
    """With the restrictions of other settings. Raises BinoptError if one conflicts with its own."""
    outer = {each.path: each for each in (*config.outer, other, *other.outer) if each.path not in (None, config.path)}
    findings = tuple(dict.fromkeys((*config.findings, *other.findings)))
    config = replace(config, outer=tuple(outer.values()), findings=findings)
    for name in config.operators:
        config.operator(name)
    return config


def _continues_upwards(tree: SourceTree, folder: str) -> bool:
    """Settings end at the top of a repository, unless it is part of a larger project."""
    return ".git" not in entries(tree, folder) or project_around(tree, folder).top != folder


def _own(tree: SourceTree, folder: str) -> Config | None:
    """The names count in any letter case, as on the file systems that ignore it."""
    found = listing(tree, folder)
    names = sorted((name for name in entries(tree, folder) if name.lower() in _NAMES), reverse=True)
    if found.failure:
        names = [name for name in _NAMES if os.path.lexists(os.path.join(folder, name))]
    if "pyproject.toml" in found.files:
        names.append("pyproject.toml")
    if not names:
        return None
    from .settings_file import read_settings

    return read_settings([os.path.join(folder, name) for name in names])
