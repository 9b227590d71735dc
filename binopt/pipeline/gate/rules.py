"""The reasons not to write a proposal, one function for each. The gate has their order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ...base.findings import Span
from ...base.paths import is_within, shown
from ...base.wording import plain_name, series
from ...read.definitions.load import read_operators
from ...read.definitions.prototype import nearest_definitions
from ...read.files.folders import real_path
from ...read.files.index import file_identity, project_index
from ...read.files.layout import host_of, is_of_another_operator, operator_directory, project_of
from ...read.files.text import content, read_text
from ...read.project.discovery import files_by_operator
from ...toolchain.build import PICKED_BY_COMPILED_TYPE
from ...toolchain.project import SocBuild
from ...validate.mapping import mapping_findings
from ...validate.promise import broken_promises
from ...validate.routes import fold_faults
from ..context import OperatorContext
from ..propose import ListProposal, Proposal, QueryProposal
from .refusal import Refusal, blocked

_SCAFFOLDS = ("scripts/opgen/template", "examples/add_example")  # where CANN's libraries keep theirs


def picked_by_compiled_type(context: OperatorContext) -> Refusal | None:
    if context.op.name in PICKED_BY_COMPILED_TYPE:
        return blocked("CANN's overflow check picks this operator's binary by the type that it was compiled for")
    return None


def build_ignores_queries(context: OperatorContext) -> Refusal | None:
    generator = context.builds.generator
    if generator.outdated:
        return blocked(
            f"the project's own {shown(generator.outdated)} is from before there were queries, and ignores them",
            "take the scripts of that directory from the project template of CANN 8.1 or later",
        )
    if generator.reads_lists:
        return blocked(
            "this library's build ignores a definition's queries, and has no *_binary.json to edit for this SoC",
            "a *_binary.json for this SoC could hold the fold, but would no longer follow the definition",
        )
    return None


def launched_by_hand(context: OperatorContext) -> Refusal | None:
    routes = context.routes
    if "launcher" not in routes.names:
        return None
    advice = "if that is not how the operator is called, set its `routes` in binopt.toml"
    cause = f"a launcher does not read queries, so folded types would find no binary ({routes.why})"
    return blocked(cause, None if "launcher" in routes.seen else advice)


def rejected_on_a_soc(context: OperatorContext) -> Refusal | None:
    if context.builds.failures:
        return blocked("a query would also reach a SoC on which the operator is rejected")
    return None


def breaks_the_promise(proposal: Proposal) -> Refusal | None:
    """The checker has no solver in it, so a fault here is binopt's own."""
    for broken in _broken_by_list(proposal) if isinstance(proposal, ListProposal) else _broken_by_queries(proposal):
        cause = f"binopt's own answer is withheld, since it breaks {broken}"
        return Refusal("internal-error", cause, help="please report this bug", blocks=False)
    return None


def _broken_by_queries(proposal: QueryProposal) -> Iterator[str]:
    def complaints(build: SocBuild) -> set[str]:
        return {finding.code for finding in (*build.table.findings, *mapping_findings(build.table, build.outcome))}

    for (now, evidence), new in zip(proposal.cases, proposal.after):
        for line, what in broken_promises(now.built(), new.built(), evidence.may_run_on, proposal.context.routes.names):
            yield f"line {line} of the promise: {what}"
        for code in sorted(complaints(new) - complaints(now)):
            yield f"line 4 of the promise: it draws {code}"


def _broken_by_list(proposal: ListProposal) -> Iterator[str]:
    (build, evidence), routes, inert = proposal.case, proposal.context.routes, proposal.inert_attributes
    for line, what in broken_promises(
        proposal.listing, proposal.after, evidence.may_run_on, routes.names, inert_attributes=inert
    ):
        yield f"line {line} of the promise: {what}"
    for code in sorted(fold_faults(build._replace(listing=proposal.after), routes) - fold_faults(build, routes)):
        yield f"line 4 of the promise: it draws {code}"


def proof_cannot_be_kept(proposal: Proposal) -> Refusal | None:
    """Without its entry in the lock, a fold that only compiling proves would have no guard."""
    findings = (finding for each in (*proposal.context.definitions, proposal.context) for finding in each.findings)
    broken = next((finding for finding in findings if finding.code == "lock-unreadable"), None)
    if not broken or all(evidence.basis(guest, host) != "compiled" for evidence, guest, host in proposal.moves()):
        return None
    cause = f"the fold is not written, since its proof cannot be: {broken.message}"
    return Refusal("write-refused", cause, broken.span, broken.help)


def is_a_scaffold(proposal: Proposal) -> Refusal | None:
    """New operators are copied from it, and their kernels would inherit its fold."""
    if not (path := _definition(proposal)):
        return None
    given = proposal.context.project_config.scaffolds
    if given is None:
        is_scaffold = any(f"/{place}/" in path for place in _SCAFFOLDS)
    else:
        is_scaffold = any(is_within(path, place) for place in given)
    if not is_scaffold:
        return None
    cause = "this operator is left alone, since new operators are copied from it, and would inherit its fold"
    return Refusal("no-safe-edit", cause, help="if it is a real one, set `scaffolds` in binopt.toml", blocks=False)


def has_a_typing_mistake(proposal: Proposal) -> Refusal | None:
    context = proposal.context
    for finding in (*context.project_config.findings, *context.op.remarks):
        if finding.code == "likely-typo":
            cause = "nothing is written while there is a likely typing mistake: it may hide a share or a route"
            return Refusal("no-safe-edit", cause, finding.span, "correct it first")
    return None


def is_read_in_part(proposal: Proposal) -> Refusal | None:
    for finding in proposal.context.op.remarks:
        if finding.code == "read-in-part":
            return blocked("the definition is not known for every build", finding.help, finding.span)
    return None


def a_config_restates_a_tensor(proposal: Proposal) -> Refusal | None:
    """ExtendCfgInfo writes into ops-info as it is, so it can set what a chain does, such as an initial value."""
    for config in proposal.context.op.configs:
        for key in (key for key, _ in config.info if re.match(r"(?:in|out)put\d+\.", key)):
            cause = f"ExtendCfgInfo sets {key}, and binopt does not follow that"
            return blocked(cause, "say it in the tensor's own chain", config.span)
    return None


def restriction_for_an_unknown_operator(proposal: Proposal) -> Refusal | None:
    """A `none` or a route under a name that no operator has may be meant for this one."""
    context, config = proposal.context, proposal.context.project_config
    for each in (config, *config.outer):
        restricted = [name for name, entry in each.operators.items() if entry.vetoes or entry.routes]
        for name in (name for name in restricted if plain_name(name) != plain_name(context.op.name)):
            if plain_name(name) not in files_by_operator(context.tree, project_of(context.tree, str(each.path)).top):
                cause = f"nothing is written while the settings restrict {name}, since there is no such operator"
                return Refusal(
                    "write-refused", cause, each.operators[name].span, "correct the name, or remove the table"
                )
    return None


def veto_that_is_not_in_force(proposal: Proposal) -> Refusal | None:
    """A `none` in an op.json that the definition supersedes, or in a file that is not read as settings."""
    context, path = proposal.context, _definition(proposal)
    if not path:
        return None
    home, config = operator_directory(context.tree, path), context.project_config
    in_force = {path, *(file for each in (config, *config.outer) for file in each.accepted)}
    for other in project_index(context.tree, home).having("vetoes"):
        if other in in_force or is_of_another_operator(context.tree, other, home):
            continue
        if tensors := sorted(_vetoed_in(other, context, path) & _folded_tensors(proposal)):
            cause = f"{shown(other)} says that {series(tensors)} must not fold, but is not in force here"
            rules = ", ".join(f'"{tensor}:none"' for tensor in tensors)
            advice = f"remove that, or repeat it in binopt.toml: operators.{context.op.name}.share = [{rules}]"
            return Refusal("write-refused", cause, Span(shown(other)), advice)
    return None


def _folded_tensors(proposal: Proposal) -> set[str]:
    return {move.evidence.params[row].name for move in proposal.moves() for row in move.evidence.differing(*move[1:])}


def _vetoed_in(other: str, context: OperatorContext, definition: str) -> set[str]:
    name = context.op.name
    if not other.lower().endswith(".json"):
        tables = re.split(r"(?=operators\.)", content(other).decode("latin-1"))
        own = (
            text
            for text in tables
            if plain_name("".join(re.findall(r"^operators\.\W?(\w+)", text))) == plain_name(name)
        )
        return {tensor for text in own for tensor in re.findall(r"(?i)(\w+)\s*:\s*none\b", text)}
    if definition not in nearest_definitions(context.tree, other, name):
        return set()
    operators = (op for op in read_operators(read_text(other), context.read_options).operators if op.name == name)
    return {each.name for op in operators for each in (*op.inputs, *op.outputs) if "none" in map(str.lower, each.share)}


def share_for_several_operators(proposal: Proposal) -> Refusal | None:
    """A share is the user's word on one kernel. With several operators of its name, binopt cannot tell which."""
    context, entry = proposal.context, proposal.context.config
    if entry.share == entry.vetoes or entry.share_span is None:
        return None
    if all(evidence.basis(guest, host) != "declared" for evidence, guest, host in proposal.moves()):
        return None
    settings = entry.share_span.path
    files = files_by_operator(context.tree, project_of(context.tree, settings).top).get(plain_name(context.op.name), ())
    below = (
        path
        for path in files
        if is_within(path, os.path.dirname(settings)) and path.endswith(".json") == (context.op.language == "json")
    )
    homes = {operator_directory(context.tree, path): shown(path) for path in below}
    if len(homes) < 2:
        return None
    cause = f"the share is not used for an edit, since several operators have this name: {series(homes.values())}"
    return Refusal(
        "no-safe-edit", cause, entry.share_span, "move the table into a binopt.toml in the directory of the one meant"
    )


def file_has_other_readers(proposal: Proposal) -> Refusal | None:
    """A link or a copy gives the file to another SoC or operator, and the proof does not hold for that."""
    context, definition = proposal.context, _definition(proposal)
    if not definition or not proposal.path:
        return None
    tree, path = context.tree, os.path.abspath(proposal.path)
    lists = [build.listing.path for build in context.builds.tables if build.listing]
    if sum(file_identity(each) == file_identity(path) for each in lists) > 1:
        return blocked("several SoCs read this one file, and a proof holds for one SoC only", "give each SoC a copy")
    home = operator_directory(tree, definition)
    for name in (*project_index(tree, home).names_of(path), real_path(tree, path)):
        host = host_of(name)
        if host and real_path(tree, os.path.dirname(host)) != real_path(tree, home):
            cause = f"{shown(name)} is the same file, and the proof does not hold for that operator"
            return blocked(cause, "replace the link with a copy")
    return None


def definition_is_shared(proposal: Proposal) -> Refusal | None:
    from ...read.definitions.isolation import find_sharing

    if isinstance(proposal, ListProposal):
        return None
    for context in (*proposal.context.definitions, proposal.context):
        if sharing := find_sharing(context.op, context.read_options):
            return blocked(sharing.cause, sharing.help, sharing.span)
    return None


def _definition(proposal: Proposal) -> str | None:
    """The absolute path of the operator's file, if it has one."""
    span = proposal.context.op.span
    return os.path.abspath(span.path) if span and os.path.isfile(span.path) else None
