"""The canonical form of one function of unoptimised LLVM IR.

Loads, stores, arguments and constants keep only their width, and addresses their offsets in bytes. Every other
operation keeps its text, types and flags included. Local variables whose address is never taken become plain values,
so a struct of one field that is copied looks like a number that is copied.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from .irtypes import WORD, NotUnderstood, as_words, bits, layout, pattern

# The caller writes each global as @ and its number, and then one of these where it applies.
ZEROS, COPY, FILL = "zeros", "copy", "fill"
READER, IDENTITY = "reader", "identity"  # a function that changes no memory; one that only returns its argument
MAKE, READ, WRITE = "make", "read", "write"  # members of the prelude's `Real`; its mangled type of bits follows

# Promises to the optimiser and rules of the host's calling convention. None changes what the code computes.
_HINTS = re.compile(
    r" (?=[a-z#])(?:noundef|nonnull|align \d+|signext|zeroext|noalias|inbounds(?: nuw)?|dead_on_\w+(?:\(\d+\))?"
    r"|writable|inreg|returned|#\d+|(?:dereferenceable\w*|sret|byval|elementtype|alignstack)\([%\w]+\)"
    r"|inrange(?:\([-\d, ]+\))?)(?![\w(])"
)
_CONSTANT_EXPRESSION = re.compile(r"\b(getelementptr|bitcast|inttoptr|ptrtoint|add|sub|trunc) \(([^()]*)\)")
_NAME = re.compile(r"%(?!T)[\w.]+|@\w+")
_LABEL = re.compile(r"label %([\w.]+)")
_CALL = re.compile(rf"({WORD})(?: \([^()]*\))? ([%@]\w+)\((.*)\)")
_PURE = re.compile(
    r"f?(?:add|sub|mul|neg)|[ls]?shl|[al]shr|and|x?or|[if]cmp|[sz]ext|(?:fp)?trunc|fpext|(?:fp|[su]i|ptr|int)to\w+"
)
_NO_WRITE = re.compile(r"(?:br|switch|ret|unreachable|[fsu]div|[fsu]rem|extractvalue|insertvalue)\b")
_WHOLE = (1, 2, 4, 8)  # a copy of so many bytes is a load and a store


class Line(NamedTuple):
    text: str  # with values by their place in the list of lines
    origin: int  # the line of the function's text
    symbol: int | None  # the global that it stands for


class Form(NamedTuple):
    lines: tuple[Line, ...]
    writes: bool  # it may change memory that is not its own


@dataclass(eq=False)
class _Node:
    text: str
    inputs: tuple[_Node, ...] = ()
    origin: int = 0
    size: int = 0  # in bits: of a variable, or of what is loaded or stored
    same: _Node | None = None  # for a load, the value that is known to be there
    symbol: int | None = None
    escapes: bool = False  # for a variable: it is not only loaded and stored whole
    stores: dict[int, _Node] = field(default_factory=dict)  # for a variable: its last value in each block


@lru_cache(maxsize=20_000)
def canonical(text: str) -> Form:
    """`text` is the parameter list on one line, then the body. Raises NotUnderstood."""
    try:
        return _Function(_HINTS.sub("", as_words(text)).split("\n")).form()
    except (ValueError, LookupError, RecursionError, OverflowError) as cause:
        raise NotUnderstood(f"an instruction ({cause})") from None


class _Function:
    def __init__(self, lines: list[str]) -> None:
        self._origin = 0
        parameters = re.findall(rf"({WORD}) (%\w+)", lines[0])
        self._signature = " ".join(str(bits(word)) for word, _ in parameters)
        self._values = {name: _Node(f"parameter {at:03}") for at, (_, name) in enumerate(parameters)}
        labels = [str(len(parameters)), *(line.partition(":")[0] for line in lines[1:] if line[:1].strip())]
        self._blocks = {label: number for number, label in enumerate(labels)}
        self._steps: list[list[_Node]] = [[]]  # per block, its loads and effects in order
        self._phis: dict[int, list[tuple[str, str, str]]] = {}  # per block, what it passes to its successors
        merges = {at: self._phi(lines, at) for at, line in enumerate(lines) if " = phi " in line}
        for self._origin, line in enumerate(lines[1:], 1):
            if line[:1].strip():
                self._steps.append([])
            elif line.strip() and not line.startswith("  ;"):
                name, _, rest = line.strip().partition(" = ") if line.startswith("  %") else ("", "", "")
                merged, size = merges.get(self._origin, ("", 0))
                self._values[name] = (
                    self._load(self._values[merged], size) if merged else self._do(rest or line.strip())
                )

    def _phi(self, lines: list[str], at: int) -> tuple[str, int]:
        """The variable that each predecessor sets, and its size. For `v = a ? b : c` it is v, as with a struct."""
        name, _, _, word, *_ = lines[at].split()
        sources = [(self._blocks[label], value) for value, label in re.findall(r"\[ (.+?), %(\w+) \]", lines[at])]
        ends = [line for line, after in zip(lines, [*lines[1:], ""]) if line.startswith("  ") and not after.strip()]
        store = re.fullmatch(rf"  store {word} {name}, ptr (%\w+)", lines[at + 1])
        direct = len(ends) == len(self._blocks) and all(ends[block].startswith("  br label") for block, _ in sources)
        if store and direct and f"  {store[1]} = alloca {word}" in lines:
            variable, lines[at + 1] = store[1], "  ; made by the predecessors"
        else:
            variable = f"{name}.merged"
            self._values[variable] = _Node("variable", size=bits(word))
        for block, value in sources:
            self._phis.setdefault(block, []).append((variable, word, value))
        return variable, bits(word)

    def _do(self, text: str) -> _Node:
        text = self._named_constants(text)
        opcode, _, rest = text.partition(" ")
        parts = rest.split(", ")
        if opcode in ("br", "switch"):
            for variable, word, value in self._phis.get(len(self._steps) - 1, ()):
                self._store(self._values[variable], self._value(f"{word} {self._named_constants(value)}"), bits(word))
        if opcode == "alloca" and len(parts) == 1:
            return _Node("variable", (), self._origin, layout(rest).size * 8)
        if opcode in ("load", "store") and not rest.startswith(("volatile", "atomic")):
            size = bits(parts[0].partition(" ")[0])
            if opcode == "load":
                return self._load(self._value(parts[1]), size)
            return self._store(self._value(parts[1]), self._value(parts[0]), size)
        if opcode in ("load", "store") and rest.startswith("volatile"):
            operands = [*parts[1:], *([parts[0].partition(" ")[2]] if opcode == "store" else [])]
            return self._effect(f"volatile {opcode} {bits(parts[0].split()[1])}", *map(self._value, operands))
        if opcode == "bitcast":
            return self._value(rest.rpartition(" to ")[0])
        if opcode == "getelementptr":
            return self._address(parts[0], self._value(parts[1]), parts[2:])
        if opcode == "call" and (call := _CALL.fullmatch(rest)):
            return self._call(call[1], call[2], call[3].split(", ") if call[3] else [])
        if opcode == "ret" and rest != "void":
            return self._effect(f"ret {bits(rest.partition(' ')[0])}", self._value(rest))
        if opcode == "select":
            return self._node("select", *map(self._value, parts))
        text = _LABEL.sub(lambda label: f"block {self._blocks[label[1]]}", text)
        make = self._node if _PURE.fullmatch(opcode) else self._effect
        return make(_NAME.sub("_", text), *(self._value(f"ptr {name}") for name in _NAME.findall(text)))

    def _named_constants(self, text: str) -> str:
        while " (" in text and (inner := _CONSTANT_EXPRESSION.search(text)):
            name = f"%c{len(self._values)}"
            self._values[name] = self._do(f"{inner[1]} {inner[2]}")
            text = text[: inner.start()] + name + text[inner.end() :]
        return text

    def _value(self, operand: str) -> _Node:
        word, _, name = operand.partition(" ")
        if name[0] == "%":
            return self._values[name]
        if symbol := re.fullmatch(r"@(\d+)([a-z]*)", name):
            return _Node(f"global {symbol[2]}", (), self._origin, symbol=int(symbol[1]))
        if _NAME.search(name):
            raise NotUnderstood(f"the operand {operand}")
        return _Node(f"constant {pattern(word, name)}", (), self._origin)

    def _address(self, word: str, base: _Node, indexes: list[str]) -> _Node:
        offset = 0
        for position, index in enumerate(indexes):
            kind, _, name = index.partition(" ")
            if position and not layout(word).element:
                start, word = layout(word).fields[int(name)]
                offset += start
                continue
            word = layout(word).element if position else word
            if re.fullmatch(r"-?\d+", name):
                offset += int(name) * layout(word).size
            else:
                base = self._node(f"index {kind} by {layout(word).size}", base, self._value(index))
        return self._node(f"offset {offset}", base) if offset else base

    def _call(self, result: str, callee: str, operands: list[str]) -> _Node:
        values = [self._value(operand) for operand in operands]
        function = self._value(f"ptr {callee}")
        if callee.endswith(IDENTITY):
            return values[0]
        if callee.endswith((COPY, FILL)) and operands[3] == "i1 false":
            size = next((8 * size for size in _WHOLE if values[2].text == f"constant {size}"), 0)
            if size and callee.endswith(COPY):
                return self._store(values[0], self._load(values[1], size), size)
            if size and values[1].text == "constant 0":
                return self._store(values[0], values[1], size)
        if member := re.search(rf"({MAKE}|{READ}|{WRITE})([ht])$", callee):
            (this, value), size = values, 8 if member[2] == "h" else 16
            if member[1] == WRITE:
                return self._effect(f"volatile store {size}", this, value)
            if member[1] == READ:
                value = self._effect(f"volatile load {size}", value)
            elif value.text != "constant 0":
                value = self._node("convert", function, value)
            return self._store(this, value, size)
        widths = " ".join(str(bits(operand.partition(" ")[0])) for operand in operands)
        return self._effect(f"call {bits(result)} ({widths})", function, *values)

    def _node(self, text: str, *inputs: _Node) -> _Node:
        for node in inputs:
            node.escapes = True
        return _Node(text, inputs, self._origin)

    def _effect(self, text: str, *inputs: _Node) -> _Node:
        self._steps[-1].append(self._node(text, *inputs))
        return self._steps[-1][-1]

    def _load(self, address: _Node, size: int) -> _Node:
        if address.text == f"global {ZEROS}":
            return _Node("constant 0", (), self._origin)
        return self._access("load", size, address)

    def _store(self, address: _Node, value: _Node, size: int) -> _Node:
        value.escapes = True
        return self._access("store", size, address, value)

    def _access(self, text: str, size: int, address: _Node, *value: _Node) -> _Node:
        address.escapes |= address.size != size
        self._steps[-1].append(_Node(text, (address, *value), self._origin, size))
        return self._steps[-1][-1]

    def _effects(self) -> list[_Node]:
        """The steps that keep their order once variables are values. Loads too are marked with their place in it."""
        effects: list[_Node] = []
        writes = 0
        for block, steps in enumerate(self._steps):
            for step in _parameters_first(steps) if block == 0 else steps:
                place = step.inputs[0] if step.text in ("load", "store") else None
                if place and place.text == "variable" and not place.escapes:
                    if step.text == "store":
                        place.stores[block] = step.inputs[1]
                    else:
                        step.same, step.text = place.stores.get(block), f"value on entry to block {block}"
                    continue
                if step.text == "load":  # it gives the same value anywhere between two writes
                    step.text = f"load {step.size} in block {block} after {writes} writes"
                else:
                    step.text += f" {step.size or ''} as step {len(effects)} in block {block}"
                    effects.append(step)
                    writes += _writes(step)
        return effects

    def form(self) -> Form:
        lines = [Line(f"function {self._signature}", 0, None)]
        numbers: dict[object, int] = {}
        variables: list[_Node] = []

        def number(node: _Node) -> int:
            while node.same:
                node = node.same
            if node not in numbers:
                text = " ".join((node.text, *(f"#{number(each)}" for each in node.inputs)))
                is_variable = node.text == "variable"
                key = node if is_variable or node.symbol is not None else text  # two globals may be one in a column
                if key not in numbers:
                    numbers[key] = len(lines)
                    lines.append(Line(f"{text} {node.size}" if is_variable else text, node.origin, node.symbol))
                    if is_variable:
                        variables.append(node)
                numbers[node] = numbers[key]
            return numbers[node]

        effects = self._effects()
        for effect in effects:
            number(effect)
        for variable in variables:  # grows meanwhile; one that is never read is left out
            for block, value in variable.stores.items():
                lines.append(Line(f"set #{number(variable)} #{number(value)} in block {block}", value.origin, None))
        return Form(tuple(lines), any(_writes(effect) and not _is_local_store(effect) for effect in effects))


def _writes(effect: _Node) -> bool:
    is_reader = re.match(r"call \d", effect.text) and effect.inputs[0].text == f"global {READER}"
    return not is_reader and not _NO_WRITE.match(effect.text)


def _is_local_store(effect: _Node) -> bool:
    if not effect.text.startswith("store "):
        return False
    address = effect.inputs[0]
    return (address.inputs[0] if address.text.startswith("offset") else address).text == "variable"


def _parameters_first(steps: list[_Node]) -> list[_Node]:
    """clang saves struct parameters before the others. Each goes to a variable of its own, so the order is free."""
    saves = [step.text == "store" and step.inputs[0].text == "variable" and step.inputs[1].text for step in steps]
    count = next((at for at, text in enumerate(saves) if not (text and text.startswith("parameter"))), len(steps))
    if len({step.inputs[0] for step in steps[:count]}) < count:
        return steps
    return sorted(steps[:count], key=lambda step: step.inputs[1].text) + steps[count:]
