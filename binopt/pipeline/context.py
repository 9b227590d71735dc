"""Collect the evidence on one operator from every source that the settings offer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..base.findings import Finding, Span, error
from ..base.lazy import cached_property
from ..evidence.compiled import CompiledView, Proof, common_proof, view_compiled
from ..evidence.declared import parse_share, require_tensors, rules_by_row, tensor_names, written_shares
from ..evidence.views import KernelView, ObjectsView, common_view
from ..graph import ColumnGraph
from ..model import Column, Operator, Param
from ..read.definitions.options import ReadOptions
from ..read.definitions.prototype import Generated, generated_from
from ..read.files.cache import SourceTree
from ..read.project.builds import find_builds
from ..read.project.config import Config
from ..read.project.routes import find_routes
from ..read.project.settings import config_of
from ..toolchain.project import Builds, Routes
from .compiling import compiler_for
from .options import Settings

if TYPE_CHECKING:
    from ..evidence.objects import Objects


def read_options(tree: SourceTree, settings: Settings, config: Config) -> ReadOptions:
    paths, defines = (*settings.include_paths, *config.include_paths), (*config.defines, *settings.defines)
    return ReadOptions(paths, defines, settings.undefines, tree)


class OperatorContext:
    """Raises BinoptError for a wrong share or kernel path. Kernels are read only when evidence is asked for."""

    def __init__(self, tree: SourceTree, op: Operator, settings: Settings, objects: Objects | None) -> None:
        self.tree, self.op, self.settings, self._objects = tree, op, settings, objects
        config = config_of(tree, op.span and op.span.path)
        self.config = config.operator(op.name)
        self.has_typos = bool(config.findings)
        self.read_options = read_options(tree, settings, config)
        configured = [parse_share(text, self.config.share_span) for text in self.config.share]
        require_tensors(configured, tensor_names(op), self.config.share_span)
        self._shares = [*configured, *map(parse_share, settings.share)]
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
        return (
            max(found, key=lambda routes: "launcher" in routes.names)
            if found
            else find_routes(self.tree, self.op, configured)
        )

    @cached_property
    def definitions(self) -> list[OperatorContext]:
        """For an op.json, the definitions that were generated from it and still agree with it."""
        return [OperatorContext(self.tree, op, self.settings, None) for op in self._generated.definitions]

    @cached_property
    def _generated(self) -> Generated:
        return generated_from(self.op, self.read_options)

    def without_objects(self) -> OperatorContext:
        return OperatorContext(self.tree, self.op, self.settings, None)

    def evidence(self, soc: str | None, params: Sequence[Param], columns: Sequence[Column]) -> ColumnGraph:
        """Nothing is assumed here; see `or_assumed`."""
        key = (soc, tuple(columns))
        if key not in self._known:
            self._known[key] = self._gather(soc, params, columns)
        return self._known[key]

    def _gather(self, soc: str | None, params: Sequence[Param], columns: Sequence[Column]) -> ColumnGraph:
        from ..evidence.source import view_kernel

        op, paths = self.op, self.read_options.include_paths
        kernel = self._given_kernel(soc)
        soc = soc or self.settings.soc
        built = ObjectsView()
        if self._objects:
            from ..evidence.objects import view_objects

            built = view_objects(
                self._objects, op, soc, params, columns, kernel=kernel, include_paths=paths, tree=self.tree
            )
            self.findings += built.findings
        theirs = [
            each.evidence(t.soc, t.params, columns) for each in self.definitions for t, _, _ in each.builds.tables
        ]
        if outdated := self._generated.outdated:
            self.findings.append(outdated)
            seen = KernelView(expected=True)
        elif theirs:
            seen = common_view([graph.kernel for graph in theirs])
        else:
            every_use = self.settings.explaining or self._shares or any(self._written.values())
            elsewhere = [replace(op, span=Span(folder)) for folder in self._generated.kernels if not kernel]
            views = [
                view_kernel(
                    each,
                    soc,
                    params,
                    columns,
                    kernel=kernel,
                    include_paths=paths,
                    tree=self.tree,
                    doubt_entry=True,
                    quick=not (every_use or self.settings.compile),
                )
                for each in elsewhere or [op]
            ]
            seen = common_view(views) if elsewhere else views[0]
        if seen.classes and (static := self.builds.static_entry(soc)):
            why = "an entry has static shapes, so tiling runs at compile time and sees its types"
            seen = replace(seen, classes=None, unknown=why, unknown_at=static)
        vetoes = (share for each in self.definitions for share in each._shares if share.tensor and share.rule == "none")
        rules = rules_by_row(params, [*self._shares, *vetoes], self._written)
        if theirs:
            compiled = common_proof([(g.kernel, g.compiled) for g in theirs]) if seen.classes else CompiledView()
        else:
            tools = compiler_for(self.tree, self.settings)
            compiled = view_compiled(
                op, soc, params, columns, seen, compiler=tools, kernel=kernel, include_paths=paths, tree=self.tree
            )
        self.findings += compiled.findings
        return ColumnGraph(params, columns, rules, seen, built, compiled=compiled)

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

    def or_assumed(self, found: Sequence[ColumnGraph]) -> list[ColumnGraph]:
        """The evidence on all of the operator's tables; equal width is assumed only if there is none on any."""
        given = self.settings.objects or self.settings.kernel or self.config.kernel
        nothing = not given and not any(e.rules or e.kernel.path or e.kernel.expected for e in found)
        return [replace(evidence, assume=True) if nothing else evidence for evidence in found]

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
