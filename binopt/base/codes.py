"""Every finding code, by area. Codes are stable. Each area has a page of its name in docs/findings/."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Rule(NamedTuple):
    severity: Severity
    summary: str
    stops: bool = False  # the run could not do its job: exit status 2


RULES = {
    # inputs
    "unreadable-input": Rule("error", "A file cannot be read, or is not valid in its language.", True),
    "not-an-operator": Rule("error", "A path that was named holds no operator.", True),
    "cannot-evaluate": Rule("error", "A definition uses C++ that binopt does not evaluate.", True),
    "limit-exceeded": Rule("error", "An input is past a stated limit.", True),
    "bad-setting": Rule("error", "An option or a setting is not valid.", True),
    "write-failed": Rule("error", "A file could not be replaced, and is as it was.", True),
    "internal-error": Rule("error", "An answer failed binopt's own check, and is not given.", True),
    "likely-typo": Rule("warning", "A key or value is probably a typing mistake."),
    "format-missing": Rule("note", "A tensor in op.json has no format."),
    "cpu-operator": Rule("note", "A named definition is for a CPU, and has no kernel binaries."),
    # definitions
    "lengths-not-aligned": Rule("error", "Two positional lists differ in length."),
    "tensor-without-types": Rule("error", "A tensor ends up with no types or no formats."),
    "query-without-inputs": Rule("error", "An operator has a query and no input."),
    "query-misaligned": Rule("error", "A query has the wrong length, and the toolchain does not notice."),
    "call-ignored": Rule("warning", "The toolchain logs a builder call and ignores it."),
    "unknown-shape-format-length": Rule("warning", "UnknownShapeFormat is not as long as the expanded table."),
    "soc-not-built": Rule("warning", "AddConfig names a product or a chip, not a compute unit."),
    "depends-on-macro": Rule("note", "A macro of the build decides whether a SoC is there."),
    "read-in-part": Rule("note", "A macro of the build adds columns or a SoC, and not every build is checked."),
    "soc-not-in-project": Rule("note", "AddConfig names a SoC that the project's build does not have."),
    "soc-without-options": Rule("note", "An operator's compile options leave out one of its SoCs."),
    "config-not-read": Rule("note", "A config is registered far from its operator, and is not checked."),
    "no-usable-key": Rule("note", "A type or format has no lookup key in the toolchain."),
    "equal-columns": Rule("note", "Two columns are equal on every tensor."),
    # mappings
    "column-without-binary": Rule("error", "A declared column is served by no binary."),
    "column-with-two-binaries": Rule("error", "A declared column is claimed by several binaries."),
    "query-length-mismatch": Rule("warning", "A query differs in length from its list, and is dropped."),
    "query-dropped": Rule("warning", "A query is dropped because of To, Scalar or ValueDepend."),
    "query-not-declared": Rule("warning", "A query asks for a column that is not declared."),
    "query-saves-nothing": Rule("warning", "The queries together remove no binary."),
    "entries-to-blame": Rule("note", "The few query entries that break a mapping."),
    "query-ignored": Rule("note", "The library's build does not read the definition's queries."),
    "fold-lost-on-route": Rule("warning", "A fold uses a mechanism that one of the operator's routes does not read."),
    # lists
    "attribute-variants": Rule("note", "Build list entries differ only in attributes, and must stay."),
    "build-list-mismatch": Rule("note", "A build list does not agree with its definition."),
    "column-left-out": Rule("note", "A declared column has no entry in the build list, perhaps on purpose."),
    "column-not-listed": Rule("warning", "A declared column has no entry in the build list."),
    "entry-not-declared": Rule("note", "An entry of a build list serves no declared column."),
    "fold-lost-in-graph": Rule("note", "Graph mode finds no binary for a folded column."),
    "format-not-listed": Rule("warning", "A declared column has an entry, but with other formats."),
    "key-mode-not-read": Rule("note", "A key mode is set where the build does not read it."),
    "list-attributes": Rule("note", "A build list has other attributes than the definition, or another order."),
    "list-misspelt": Rule("warning", "A key or value in a build list is misspelt."),
    "list-name-clash": Rule("warning", "Entries of a build list have the same bin_filename."),
    "list-name-missing": Rule("warning", "An entry of a build list has no bin_filename."),
    "list-name-prefix": Rule("note", "A bin_filename does not start with the operator's type."),
    "list-not-read": Rule("note", "A build list lies where the build does not read it."),
    "list-own-key": Rule("warning", "A hand-written lookup key is missing, repeated, or not that of its entry."),
    "list-tensor-differs": Rule("note", "A build list describes a tensor otherwise than the definition."),
    "list-tensor-label": Rule("note", "A tensor in a build list has another name or index than in the definition."),
    "list-without-keys": Rule("note", "The toolchain makes no lookup key for an entry of a build list."),
    "optional-type-not-listed": Rule("note", "A type of an optional tensor runs on the binary of another."),
    # evidence
    "fold-forbidden": Rule("warning", "The declared shares do not allow an existing fold."),
    "fold-seen-by-kernel": Rule("warning", "The kernel can see the difference across an existing fold."),
    "fold-objects-differ": Rule("warning", "The built objects differ across an existing fold."),
    "fold-unproven": Rule("note", "There is no evidence at hand for an existing fold."),
    "share-overrides-kernel": Rule("note", "A new fold rests on a share, although the kernel uses the type."),
    "prototype-outdated": Rule("note", "The definition made from an op.json no longer agrees with it."),
    "key-shared": Rule("note", "Two columns share a lookup key although the kernel tells them apart."),
    "objects-stale": Rule("note", "Built objects do not match the tree, and are not used."),
    # kernels
    "kernel-unknown": Rule("note", "The kernel could not be followed, so it proves nothing."),
    "include-not-found": Rule("warning", "A kernel includes a header of its own that is not there."),
    "instances-unknown": Rule("note", "The kernel's instances could not be counted."),
    "type-chosen-by-key": Rule("note", "The tiling key chooses the type, so every binary compiles every type."),
    "template-argument-unused": Rule("note", "A template argument has several values, and the kernel never names it."),
    "relocatable-objects": Rule("note", "Each binary is compiled a second time, as a relocatable object."),
    "template-instances": Rule("note", "A binary holds many instances of the kernel's template."),
    "template-type-undeclared": Rule("note", "The kernel's templates select a type that the definition lacks."),
    "implementation-modes": Rule("note", "Each binary is compiled once for each implementation mode."),
    # compiled
    "compiler-missing": Rule("error", "--compile found no clang that is new enough.", stops=True),
    "compiler-failed": Rule("error", "clang gave no result, or binopt cannot use it.", stops=True),
    "headers-missing": Rule("error", "--compile did not find Ascend C's headers.", stops=True),
    "compile-possible": Rule("note", "--compile might prove further folds."),
    "compile-unknown": Rule("note", "Columns could not be compared by compiling, so they stay apart."),
    "lock-missing": Rule("note", "A fold rests on a compiled proof that binopt.lock does not have."),
    "proof-lost": Rule("error", "--compile --record does not prove a fold again, and does not accept it in its place."),
    "lock-stale": Rule("warning", "A file has changed since a proof in binopt.lock was made, so it does not count."),
    "lock-unreadable": Rule("warning", "binopt.lock cannot be read, so none of its proofs counts."),
    # savings
    "saving-possible": Rule("note", "Fewer binaries would do."),
    "saving-blocked": Rule("note", "A safe saving has no mechanism that works here."),
    "no-safe-edit": Rule("note", "A saving cannot be written to the file automatically."),
    "write-refused": Rule("warning", "An edit is not made, since the saving is in doubt."),
    "record-unbound": Rule("note", "A record of a fold does not say which code it accepts."),
    "record-needed": Rule("note", "An edit rests on --share alone, and the next check will reject it."),
    "too-many-binaries": Rule("error", "More binaries are built than --max-binaries or --max-growth allows."),
    "too-many-instances": Rule("error", "A change adds more kernel instances than --max-instance-growth allows."),
    # lookups
    "lookup-not-declared": Rule("warning", "The failed call has types that were never declared."),
    "lookup-column-lost": Rule("error", "The failed call is a declared column that has lost its binary."),
    "lookup-refused": Rule("warning", "A hand-written call refuses a type that is declared."),
    "lookup-soc-unsupported": Rule("warning", "The failed call ran on a SoC that is not declared."),
    "lookup-tiling-key": Rule("note", "A binary was found, and lacks the tiling key of the call."),
    "lookup-installation": Rule("note", "The definition is not the cause of the failed call."),
    "lookup-incomplete": Rule("note", "The pasted error does not say enough."),
    # packages
    "object-damaged": Rule("error", "A kernel object or its sidecar cannot be read."),
    "kernel-missing": Rule("error", "A call does not reach a kernel object and a sidecar that fit each other."),
    "column-not-built": Rule("error", "A package declares a column that none of its indexes has."),
    "columns-unchecked": Rule("warning", "A package does not say which columns an operator has."),
    "calls-lost": Rule("warning", "An older package or tree served calls that this one does not."),
    "package-signed": Rule("error", "A package is signed, so `shrink` does not change it.", True),
    "not-shrunk": Rule("note", "`shrink` leaves a duplicate, or a package inside the package, as it is."),
    "socs-share-files": Rule("note", "After `shrink --across-socs`, one SoC needs the directory of another."),
    "prediction-wrong": Rule("error", "The built objects contradict what binopt predicted."),
    # builds
    "toolkit-missing": Rule("error", "No CANN toolkit was found.", True),
    "build-failed": Rule("error", "The NPU build failed.", True),
    "build-not-contained": Rule("error", "The installed operators changed during the build.", True),
    "build-command-blocked": Rule("note", "A command of the build was not run, to keep files outside unchanged."),
    "fold-not-confirmed": Rule("note", "The compiler does not show that a fold joins the same code."),
}
