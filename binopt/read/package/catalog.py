"""The operators of a package, from its ops-info and its indexes. Each file is read when it is first needed."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...base.findings import BinoptError
from ...base.wording import plain_name
from ...model import Column, Param
from ..files.layout import snake_case
from .follow import Follower, Row, Rows
from .indexes import INDEX, KEYED_FILES, Index, Indexes, Kind, kind_of
from .lookups import Fault, Kernels
from .members import Container
from .operators import Listed, PackagedOperator
from .opsinfo import OPS_INFO, Declaration, read_ops_info
from .sidecar import binary_of, param_of, simplified_keys

_OWN_KEY_MODE = 2


def shelves(kernels: Kernels, indexes: Indexes) -> list[Shelf]:
    if (linked := _with_linked_directories(kernels.container)) is not kernels.container:
        kernels, indexes = Kernels(linked), Indexes(linked)
    files: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in linked.members:
        if match := OPS_INFO.fullmatch(name) or INDEX.fullmatch(name):
            files[match["tbe"], match["soc"]].append(name)
    return [Shelf(kernels, indexes, tbe, soc, sorted(names)) for (tbe, soc), names in sorted(files.items())]


def _with_linked_directories(container: Container) -> Container:
    """One SoC's directory may be a link to another's. Its files then have a name under each."""
    inside = [name for name in container.links if "/ai_core/tbe/" in name and name not in container.files]
    return container.following(inside) if inside else container


class Shelf:
    """The operators of one vendor directory for one SoC."""

    def __init__(self, kernels: Kernels, indexes: Indexes, tbe: str, soc: str, files: Sequence[str]) -> None:
        self.tbe, self.soc = tbe, soc
        self._kernels, self._indexes, self._container = kernels, indexes, kernels.container
        self._home = f"{tbe}/kernel/config/{soc}"
        self._index_files: dict[Kind, list[str]] = {"keys": [], "relocatable": [], "columns": []}
        self.declarations: dict[str, Declaration] = {}
        self._ops_info_problem: str | None = None
        for name in files:
            if INDEX.fullmatch(name):
                self._index_files[kind_of(name)].append(name)
            else:
                self._read_ops_info(name)

    def _read_ops_info(self, name: str) -> None:
        try:
            self.declarations |= read_ops_info(self._container, name)
        except BinoptError as problem:
            self._ops_info_problem = f"{posixpath.basename(name)} cannot be read: {problem.finding.message}"

    @property
    def built_in(self) -> bool:
        return self.tbe.endswith("built-in/op_impl/ai_core/tbe")

    @property
    def has_indexes(self) -> bool:
        return any(self._index_files.values())

    @property
    def is_whole(self) -> bool:
        """False if the directory that was named lies below the one that holds ops-info."""
        return self.tbe.startswith(self._container.root)

    def names(self, thorough: bool = True) -> list[str]:
        """The types of the operators. `thorough` also reads every <op>.json, for those that nothing else names."""
        return sorted({*self.declarations, *self._keyed["keys"], *(self._unclaimed if thorough else ())})

    def operator(self, name: str) -> PackagedOperator:
        declaration = self.declarations.get(name)
        launcher = self._launcher_rows(name)
        keyed, twins = self._keyed_rows("keys", name), self._keyed_rows("relocatable", name)
        listed = tuple(Follower(self._kernels, name, launcher, keyed, twins).listed())
        prebuilt = self._is_prebuilt(declaration, bool(listed))
        if not prebuilt:
            listed = tuple(map(_with_file_faults_only, listed))
        params, columns, undeclared = self._table(declaration, listed)
        return PackagedOperator(
            name,
            self.soc,
            self._container.span(declaration.file if declaration else self._home),
            params,
            columns,
            listed,
            undeclared,
            prebuilt=prebuilt,
            own_keys=any(entry.rest.get("simplifiedKeyMode") == _OWN_KEY_MODE for _, entry in launcher.rows),
            built_in=self.built_in,
        )

    def _is_prebuilt(self, declaration: Declaration | None, indexed: bool) -> bool:
        """CANN's own TBE operators ship binaries for some columns, and compile the others when they are called."""
        if not self.built_in:
            return indexed or (declaration is not None and declaration.is_ascend_c)
        return declaration is not None and declaration.is_ascend_c and declaration.setting("coreType") is not None

    def _table(
        self, declaration: Declaration | None, listed: Sequence[Listed]
    ) -> tuple[tuple[Param, ...], tuple[Column, ...], str | None]:
        """The tensors, the columns, and why these are from the indexes if they are."""
        undeclared = self._ops_info_problem or "no ops-info declares it"
        if declaration:
            try:
                return declaration.params, declaration.columns(), None
            except ValueError as cause:
                undeclared = f"{posixpath.basename(declaration.file)} declares it, but {cause}"
        longest = max((each.operands for each in listed), key=len, default=())
        served = (binary_of(each.operands).served for each in listed if longest and len(each.operands) == len(longest))
        params = tuple(param_of(each.io, each.name or "", each.param_type) for each in longest)
        if declaration and len(declaration.params) == len(params):  # it also names the tensors that are left out
            params = declaration.params
        return params, tuple(dict.fromkeys(column for columns in served for column in columns)), undeclared

    def _readable(self, files: Iterable[str]) -> list[Index]:
        return [index for index in map(self._indexes.read, files) if isinstance(index, Index)]

    def _launcher_files(self, name: str) -> list[str]:
        """A launcher opens the file that is named after the operator's type, or after its opFile."""
        declaration = self.declarations.get(name)
        stems = {plain_name(name), plain_name((declaration and declaration.setting("opFile")) or name)}
        return [file for stem in sorted(stems) for file in self._by_stem.get(stem, ())]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in self._index_files["columns"]:
            files[plain_name(posixpath.basename(file).removesuffix(".json"))].append(file)
        return files

    @cached_property
    def _unclaimed(self) -> dict[str, list[str]]:
        """The <op>.json files that belong to no declared operator, by the type in their objects' names."""
        claimed = {file for name in self.declarations for file in self._launcher_files(name)}
        files = defaultdict(list)
        for file in self._index_files["columns"]:
            index = None if file in claimed else self._indexes.read(file)
            if isinstance(index, Index) and index.entries:
                files[posixpath.basename(index.entries[0].paths["jsonFilePath"]).partition("_")[0]].append(file)
        return files

    def _launcher_rows(self, name: str) -> Rows:
        declaration, files = self.declarations.get(name), self._launcher_files(name)
        if not declaration and not files:
            files = self._unclaimed.get(name, [])
        stem = (declaration and declaration.setting("opFile")) or snake_case(name)
        rows = [(index, entry) for index in self._readable(files) for entry in index.entries]
        return Rows(rows, self._lack(files, f"{stem}.json"))

    def _keyed_rows(self, kind: Kind, name: str) -> Rows:
        return Rows(self._keyed[kind].get(name, ()), self._lack(self._index_files[kind], KEYED_FILES[kind]))

    @cached_property
    def _keyed(self) -> dict[Kind, dict[str, list[Row]]]:
        """By the type that their keys start with. An index files them under the start of the object's name."""
        rows: dict[Kind, dict[str, list[Row]]] = {kind: defaultdict(list) for kind in KEYED_FILES}
        for kind in KEYED_FILES:
            for index in self._readable(self._index_files[kind]):
                for entry in index.entries:
                    keys = simplified_keys(entry.rest)
                    rows[kind][keys[0].partition("/")[0] if keys else entry.table].append((index, entry))
        return rows

    def _lack(self, files: Sequence[str], usual: str) -> Fault:
        """Why a binary would not be found in these indexes."""
        for file in files:
            if not isinstance(self._indexes.read(file), Index):
                return Fault("binopt cannot read the index", file)
        if files:
            return Fault("an entry or a lookup key is missing in", files[0])
        return Fault("the package lacks the index", f"{self._home}/{usual}")


def _with_file_faults_only(listed: Listed) -> Listed:
    """A call that is compiled on demand may be missing from an index."""
    faults = {route: fault for route, fault in listed.faults.items() if not INDEX.fullmatch(fault.file)}
    return listed._replace(faults=faults)
