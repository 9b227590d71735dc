"""Collect the evidence on one operator from every source that the settings offer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..base.findings import Finding, error
from ..evidence.compiled import CompiledView, Proof, common_proof, view_compiled
from ..evidence.declared import Rules, parse_share, require_tensors, rules_by_row, tensor_names, written_shares
from ..evidence.views import KernelView, ObjectsView, common_view
from ..graph import ColumnGraph
from ..model import Column, Operator, Param
from ..read.definitions.options import ReadOptions
from ..read.definitions.prototype import Generated, generated_from
from ..read.files.cache import SourceTree
from ..read.files.text import Text, read_text
from ..read.project.builds import find_builds
from ..read.project.config import Config
from ..read.project.routes import find_routes
from ..read.project.scripts import other_socs_possible
from ..read.project.settings import config_of
from ..toolchain.project import Builds, Routes
from .compiling import compiler_for
from .options import Settings

if TYPE_CHECKING:
    from ..evidence.objects import Objects
    from ..evidence.source.costs import KernelCost


def read_options(tree: SourceTree, settings: Settings, config: Config) -> ReadOptions:
    paths, defines = (*settings.include_paths, *config.include_paths), (*config.defines, *settings.defines)
    return ReadOptions(paths, defines, settings.undefines, tree)


class _Asked(NamedTuple):
    soc: str | None
    params: Sequence[Param]
    columns: Sequence[Column]
    kernel: str | None  # if the user names one


class OperatorContext:
    """Raises BinoptError for a wrong share or kernel path. Kernels are read only when evidence is asked for."""

    def __init__(self, tree: SourceTree, op: Operator, settings: Settings, objects: Objects | None) -> None:
        self.tree, self.op, self.settings, self._objects = tree, op, settings, objects
        self.project_config = config_of(tree, op.span and op.span.path)
        self.config = self.project_config.operator(op.name)
        self.read_options = read_options(tree, settings, self.project_config)
        configured = [parse_share(text, self.config.share_span) for text in self.config.share]
        require_tensors(configured, tensor_names(op), self.config.share_span)
        self.shares = [*configured, *map(parse_share, settings.share)]
        self._written = written_shares(op)
        if self.config.kernel and not os.path.isfile(self.config.kernel):
            raise error("bad-setting", f"the kernel {self.config.kernel} is not a file", self.config.span)
        self.findings: list[Finding] = []
        self._known: dict[tuple[str | None, tuple[Column, ...]], ColumnGraph] = {}

    @cached_property
    def builds(self) -> Builds:
        return find_builds(self.tree, self.op)

    @cached_property
    def routes(self) -> Routes:
        configured = (*self.config.routes, *self.settings.routes)
        found = [find_routes(self.tree, each.op, (*configured, *each.config.routes)) for each in self.definitions]
        if not found:
            return find_routes(self.tree, self.op, configured)
        return max(found, key=lambda routes: "launcher" in routes.names)

    @cached_property
    def definitions(self) -> list[OperatorContext]:
        """For an op.json, the definitions that were generated from it and still agree with it."""
        return [OperatorContext(self.tree, op, self.settings, None) for op in self._generated.definitions]

    @cached_property
    def _generated(self) -> Generated:
        return generated_from(self.op, self.read_options)

    @cached_property
    def _any_soc(self) -> bool:
        """A build list is for one SoC. A query reaches any SoC that the definition is built for."""
        return not self.builds.generator.reads_lists and other_socs_possible(self.tree, self.op) is not None

    def source(self) -> Text | None:
        """The file that holds the operator, if it has one. Raises BinoptError."""
        span = self.op.span
        return read_text(span.path) if span and os.path.isfile(span.path) else None

    def evidence(self, soc: str | None, params: Sequence[Param], columns: Sequence[Column]) -> ColumnGraph:
        key = (soc, tuple(columns))
        if key not in self._known:
            asked = _Asked(soc or self.settings.soc, params, columns, self._given_kernel(soc))
            theirs = [
                each.evidence(table.soc, table.params, columns)
                for each in self.definitions
                for table, _, _ in each.builds.tables
            ]
            built, seen = self._from_objects(asked), self._from_source(asked, theirs)
            compiled = self._from_compiling(asked, seen, theirs)
            self.findings += (*built.findings, *compiled.findings)
            self._known[key] = ColumnGraph(params, columns, self._declared(params), seen, built, compiled=compiled)
        return self._known[key]

    def _declared(self, params: Sequence[Param]) -> Sequence[Rules] | None:
        vetoes = (share for each in self.definitions for share in each.shares if share.tensor and share.rule == "none")
        return rules_by_row(params, [*self.shares, *vetoes], self._written)

    def _from_objects(self, asked: _Asked) -> ObjectsView:
        if not self._objects:
            return ObjectsView()
        from ..evidence.objects import view_objects

        return view_objects(self._objects, self.op, *asked[:3], **self._where(asked.kernel))

    def _from_source(self, asked: _Asked, theirs: Sequence[ColumnGraph]) -> KernelView:
        """`theirs` is the evidence on the definitions that were generated from an op.json."""
        from ..evidence.source import view_kernel

        if outdated := self._generated.outdated:
            self.findings.append(outdated)
            return KernelView(expected=True)
        every_use = self.settings.explaining or self.settings.compile or self.shares or any(self._written.values())
        kernels = [asked.kernel] if asked.kernel or not self._generated.kernels else self._generated.kernels
        views = [graph.kernel for graph in theirs] or [
            view_kernel(
                self.op, *asked[:3], **self._where(kernel), in_checkout=True, any_soc=self._any_soc, quick=not every_use
            )
            for kernel in kernels
        ]
        seen = common_view(views) if views[1:] else views[0]
        if seen.classes and (static := self.builds.static_entry(asked.soc)):
            why = "an entry has static shapes, so tiling runs at compile time and sees its types"
            return replace(seen, classes=None, unknown=why, unknown_at=static)
        return seen

    def _from_compiling(self, asked: _Asked, seen: KernelView, theirs: Sequence[ColumnGraph]) -> CompiledView:
        if theirs:
            return (
                common_proof([(graph.kernel, graph.compiled) for graph in theirs]) if seen.classes else CompiledView()
            )
        tools = compiler_for(self.tree, self.settings)
        return view_compiled(
            self.op,
            *asked[:3],
            seen,
            compiler=tools,
            any_soc=self._any_soc,
            renew=self.settings.record,
            **self._where(asked.kernel),
        )

    def _where(self, kernel: str | None) -> dict[str, Any]:
        """The keywords by which each kind of evidence finds the kernel's files."""
        return {"kernel": kernel, "include_paths": self.read_options.include_paths, "tree": self.tree}

    def kernel_sources(self, soc: str | None) -> tuple[list[str], list[str]]:
        """The files that the kernel is compiled from, and the build's options for it, as directives."""
        from ..evidence.source import kernel_sources

        found = [each.kernel_sources(table.soc) for each in self.definitions for table, _, _ in each.builds.tables]
        if not found:
            given = self._given_kernel(soc)
            kernels = [given] if given or not self._generated.kernels else self._generated.kernels
            found = [kernel_sources(self.op, soc or self.settings.soc, **self._where(each)) for each in kernels]
        return [path for paths, _ in found for path in paths], [line for _, lines in found for line in lines]

    def count(
        self, soc: str | None, params: Sequence[Param], columns: Sequence[Column], entries: tuple[str, ...] = ()
    ) -> KernelCost:
        """The kernel instances of each column's binary. Raises BinoptError if they are unknown."""
        from ..evidence.source import count_kernel

        if static := self.builds.static_entry(soc):
            raise error("instances-unknown", "an entry has static shapes, so tiling chooses its key", static)
        op = self.definitions[0].op if self.definitions else self.op
        kernel = self._given_kernel(soc) or next(iter(self._generated.kernels), None)
        return count_kernel(op, soc or self.settings.soc, params, columns, **self._where(kernel), entries=entries)

    def costs(self) -> list[Finding]:
        """Notes on costs that the columns do not show. They need the whole kernel, so they come on request."""
        if not (self.settings.verbose or self.settings.explaining):
            return []
        from ..evidence.source import kernel_costs

        tables, kernel = [each.table for each in self.builds.tables], self.settings.kernel or self.config.kernel
        found = kernel_costs(self.tree, self.op, tables, kernel=kernel, include_paths=self.read_options.include_paths)
        return [finding for finding in found if self.settings.wants(finding.soc)]

    def proofs(self) -> list[Proof]:
        """What --compile has found so far, as entries for binopt.lock."""
        own = [graph.compiled.record for graph in self._known.values() if graph.compiled.record]
        return own + [proof for each in self.definitions for proof in each.proofs()]

    def _given_kernel(self, soc: str | None) -> str | None:
        """A kernel that the user names stands for one SoC's, and for those of the SoCs that compile the same file."""
        from ..evidence.source import find_kernel

        kernel = self.settings.kernel or self.config.kernel
        if kernel is None or len(self.op.configs) < 2:
            return kernel
        own = {
            c.soc: (find_kernel(self.op, c.soc, self.tree), dict(c.info).get("opFile.value")) for c in self.op.configs
        }
        meant = {source for name, source in own.items() if self.settings.wants(name)}
        if len(meant) > 1:
            message = f"one kernel is named, but the SoCs of {self.op.name} compile different ones"
            raise error("bad-setting", message, self.op.span, "say with --soc which SoC it is for")
        return kernel if soc is not None and own[soc] in meant else None
