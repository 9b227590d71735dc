"""Which objects can go, which one takes their place, and why a duplicate has to stay."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.findings import Finding
from ...base.wording import count
from ...read.package.indexes import Indexes, below_kernel, mode_in
from ...read.package.kernels import BuiltObject, BuiltOperator
from ...read.package.members import Container
from ...read.package.mentions import Mentions
from ...toolchain.build import PICKED_BY_COMPILED_TYPE
from .record import is_record

Moves = Mapping[str, str]  # for each object that goes, the one that stays: paths without `.o`


class _Reason(NamedTuple):
    cause: str  # completes "1 duplicate cannot be removed: ..."
    advice: str


_FROM_SOURCE = "`binopt suggest` shows what the source tree can save"
_DAMAGED = _Reason("an object is damaged", "build the package again")
_UNINDEXED = _Reason(
    "no index in kernel/config/ names the object, so binopt cannot see what loads it",
    "give the whole package, with its indexes; if this is all of it, check whether the object has to be built",
)
_LINKED = _Reason("an object or its sidecar is a link", "pack files in place of the links")
_ODD = _Reason("a sidecar names other files than its own object, or a path has a further suffix in it", _FROM_SOURCE)
_PICKED = _Reason(
    "CANN's overflow check picks this operator's binary by the type that was compiled", "leave it as it is"
)
_UNLIKE = _Reason("the same code was built for other modes, attributes or shapes", _FROM_SOURCE)


class Planner:
    def __init__(self, container: Container, indexes: Indexes, operators: Sequence[BuiltOperator]) -> None:
        self._container, self._indexes, self._operators = container, indexes, operators
        self._held: dict[str, _Reason] = {}  # the objects that stay as they are
        self._plain: set[str] = set()  # those whose two files stand for themselves alone
        for operator in operators:
            for each in operator.objects:
                if reason := self._fault(operator, each):
                    self._held[each.path] = reason
                    continue
                self._plain.add(each.path)
                if fault := indexes.damaged.get((each.path.removesuffix(below_kernel(each.path)), operator.folder.soc)):
                    cause = f"the index {fault.span} cannot be read ({fault.message})"
                    self._held[each.path] = _DAMAGED._replace(cause=cause)
                elif each.path not in indexes.objects:
                    self._held[each.path] = _UNINDEXED

    def _fault(self, operator: BuiltOperator, each: BuiltObject) -> _Reason | None:
        if each.path in operator.damaged:
            return _DAMAGED
        if any(map(operator.folder.holds, PICKED_BY_COMPILED_TYPE)):
            return _PICKED
        if any(each.path + suffix in self._container.links for suffix in (".o", ".json")):
            return _LINKED
        in_index = below_kernel(each.path)
        is_cut_short = ".o" in in_index or ".json" in in_index  # CANN changes a suffix at its first occurrence
        names_others = each.sidecar.further_files or each.sidecar.object_file != each.name + ".o"
        return _ODD if is_cut_short or names_others else None

    def hold_mentioned(self, files: Iterable[str], across_socs: bool) -> None:
        """Keep each duplicate that one of `files`, a link, or an index outside of its paths names.

        Every file that is no index and no object is read. Raises BinoptError.
        """
        container = self._container
        moves = self.moves(across_socs)
        mentions = Mentions({*moves, *moves.values()})

        def hold(name: str, chunks: Iterable[bytes]) -> None:
            for path in mentions.within(chunks):
                cause = f"the object is also named in {container.relative(name)}, which binopt cannot edit"
                self._held.setdefault(path, _Reason(cause, _FROM_SOURCE))

        for name, target in container.links.items():
            hold(name, [target.encode(errors="surrogateescape")])
        for name in files:
            if name in self._indexes.files and name not in container.links:
                hold(name, [self._beyond_paths(name).encode(errors="replace")])
            elif not (self._is_plain(name) or is_record(container.relative(name))):
                hold(name, container.stream(name))

    def _beyond_paths(self, name: str) -> str:
        """The text of an index, without the paths that are exactly those of a file."""
        index = self._indexes.files[name]
        return index.with_paths(lambda path: "" if index.root + path in self._container.members else path)

    def _is_plain(self, name: str) -> bool:
        path, suffix = posixpath.splitext(name)
        return suffix in (".o", ".json") and path in self._plain

    def moves(self, across_socs: bool) -> Moves:
        """Of each group, the object with the first path stays."""
        moves: dict[str, str] = {}
        kept: dict[Hashable, str] = {}
        for operator in self._operators:
            folder = operator.folder
            for first, *others in self._groups(operator):
                same = folder.vendor, folder.op, first.fingerprint, first.sidecar.launch, _role(first)
                stays = kept.setdefault(same, first.path) if across_socs else first.path
                moves |= {each.path: stays for each in (first, *others) if each.path != stays}
        return moves

    def _groups(self, operator: BuiltOperator) -> Iterable[list[BuiltObject]]:
        groups = defaultdict(list)
        for each in operator.objects:
            if each.path not in self._held:
                groups[each.kernel, _role(each)].append(each)
        return groups.values()

    def findings(self) -> Iterator[Finding]:
        """One for each operator that keeps a duplicate."""
        moves = self.moves(across_socs=False)
        for operator in self._operators:
            left = defaultdict(list)
            for each in operator.objects:
                if each.path not in moves:
                    left[each.kernel].append(each.path)
            if groups := [paths for paths in left.values() if len(paths) > 1]:
                held = (self._held[path] for paths in groups for path in paths if path in self._held)
                (cause, advice), folder = next(held, _UNLIKE), operator.folder
                message = f"{count(sum(map(len, groups)) - len(groups), 'duplicate')} cannot be removed: {cause}"
                yield Finding("not-shrunk", message, operator.span, advice, folder.op, folder.soc)


def _role(each: BuiltObject) -> Hashable:
    """What must be equal besides the kernel: all that a lookup or a launch reads in the sidecar or in its path."""
    return mode_in(below_kernel(each.path)), each.sidecar.variant, each.sidecar.signature
