"""The sample operators: what binopt suggests for them, and that their results stay right with it applied."""

from __future__ import annotations

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.compiled import HEADERS, needs_clang, own_cache  # noqa: F401
from support.samples import COMPILER, KERNELS, HostBuild, KernelFault, decode, encode, storage

import binopt
from binopt.model import with_queries
from binopt.toolchain.queries import evaluate
from binopt.toolchain.table import expand

SOC = "ascend910b"
ALPHA = 0.3
# binaries now, binaries after, and the basis
EXPECTED = {
    "bit_flip": (2, 1, "declared"),
    "row_reverse": (10, 4, "source"),
    "gather_rows": (8, 2, "source"),
    "scaled_add": (3, 3, None),
    "take_even": (8, 8, None),  # without --compile
}
# Empty, one element, odd tails, whole tiles, and several tiles for each core.
SHAPES = [(3, 0), (1, 1), (5, 7), (2, 256), (3, 1031)]

needs_compiler = pytest.mark.skipif(COMPILER is None, reason="no C++ compiler")


def definition(folder: Path) -> Path:
    return folder / "op_host" / f"{folder.name}.cpp"


def random_bits(rng, shape, dtype):
    """Any pattern, NaNs included: a mover has to keep them all."""
    if dtype == "bool":
        return rng.integers(0, 2, shape).astype(bool)
    return np.frombuffer(rng.bytes(storage(dtype).itemsize * shape[0] * shape[1]), storage(dtype)).reshape(shape)


def bit_flip(rng, shape, types):
    x = random_bits(rng, shape, types[0])
    return [x], ~x


def row_reverse(rng, shape, types):
    x = random_bits(rng, shape, types[0])
    return [x], x[:, ::-1]


def take_even(rng, shape, types):
    x = random_bits(rng, shape, types[0])
    return [x], x[:, ::2]


def gather_rows(rng, shape, types):
    x = random_bits(rng, shape, types[0])
    far = 2 ** (storage(types[1]).itemsize * 8 - 2)  # its low half is 0, which is a valid index
    indices = np.array([*rng.integers(0, shape[0], 8), -1, far], types[1])
    return [x, indices], x.take(indices, axis=0, mode="clip")


def scaled_add(rng, shape, types):
    x, other = (encode(rng.standard_normal(shape, np.float32), types[0]) for _ in range(2))
    return [x, other], encode(decode(x, types[0]) + np.float32(ALPHA) * decode(other, types[0]), types[0])


REFERENCES = {each.__name__: each for each in (bit_flip, row_reverse, take_even, gather_rows, scaled_add)}


def wrong_columns(folder, op, scratch):
    """Build the binaries that remain, and run each column on the one that the evaluator routes it to."""
    table = expand(op, SOC)
    outcome = evaluate(table)
    assert outcome.sound
    build = HostBuild(folder, table, outcome.compiled, scratch)
    rng = np.random.default_rng(0)
    wrong = set()
    for index, binary in enumerate(outcome.served_by):
        for shape in SHAPES:
            inputs, expected = REFERENCES[folder.name](rng, shape, table.columns[index].types)
            result = build.call(index, binary, inputs, ALPHA)
            if (result.shape, result.tobytes()) != (expected.shape, expected.tobytes()):
                wrong.add(index)
    return len(build.binaries), wrong


def forced(name, tmp_path, tensors, types):
    """A copy of a sample whose tensors ask for these types."""
    folder = shutil.copytree(KERNELS / name, tmp_path / name)
    text = definition(folder).read_text()
    query = ".DataTypeForBinQuery({" + ", ".join(f"ge::DT_{each}" for each in types) + "})"
    for tensor in tensors:
        start = text.index(".Format(", text.index(f'put("{tensor}")'))
        text = text[:start] + query + text[start:]
    definition(folder).write_text(text)
    (op,) = binopt.load(definition(folder))
    return folder, op


def test_every_sample_is_tested():
    assert {path.name for path in KERNELS.iterdir() if path.is_dir()} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_prototype_and_definition_agree(name):
    (prototype,) = binopt.load(KERNELS / name / "op.json")
    (op,) = binopt.load(definition(KERNELS / name))
    one, other = expand(prototype, None), expand(op, SOC)
    assert (prototype.name, prototype.attributes) == (op.name, op.attributes)
    assert (one.params, one.columns) == (other.params, other.columns)
    assert one.asked is None and other.asked is None


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("file", [definition, lambda folder: folder / "op.json"], ids=["cpp", "json"])
def test_folds_come_from_source_where_it_proves_them(name, file):
    (op,) = binopt.load(file(KERNELS / name))
    best = binopt.suggest(op)
    assert (best.binaries_now, best.binaries_after, best.basis) == EXPECTED[name]


def test_int16_runs_on_int32_only_because_the_author_says_so(tmp_path):
    (op,) = binopt.load(definition(KERNELS / "bit_flip"))
    assert {query.types for query in binopt.suggest(op).queries} == {("int32", "int32")}

    folder = shutil.copytree(KERNELS / "bit_flip", tmp_path / "bit_flip", ignore=shutil.ignore_patterns("*.toml"))
    (op,) = binopt.load(definition(folder))
    assert binopt.suggest(op).binaries_after == 2


@needs_compiler
@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "take_even"])
def test_every_column_is_right_on_the_binary_that_serves_it(name, tmp_path):
    (op,) = binopt.load(definition(KERNELS / name))
    folded = with_queries(op, binopt.suggest(op).queries)
    assert wrong_columns(KERNELS / name, folded, tmp_path) == (EXPECTED[name][1], set())


@needs_compiler
@needs_clang
def test_every_column_is_right_on_the_binary_that_compiling_proved(tmp_path):
    (op,) = binopt.load(definition(KERNELS / "take_even"))
    folded = with_queries(op, binopt.suggest(op, compile=True, headers=HEADERS).queries)
    assert wrong_columns(KERNELS / "take_even", folded, tmp_path) == (3, set())


@needs_compiler
def test_an_unsafe_fold_gives_wrong_numbers_and_check_flags_it(tmp_path):
    folder, op = forced("scaled_add", tmp_path, ["x", "other", "y"], ["FLOAT16", "FLOAT16", "FLOAT"])
    assert wrong_columns(folder, op, tmp_path) == (2, {1})  # bfloat16, with no fault to give it away

    (warning,) = [finding for finding in binopt.check(op).findings if finding.severity != "note"]
    assert warning.code == "fold-seen-by-kernel"
    assert 1 in warning.columns


@needs_compiler
def test_folding_the_index_type_reads_past_the_indices_and_check_flags_it(tmp_path):
    folder, op = forced("gather_rows", tmp_path, ["indices"], ["INT64"] * 8)
    with pytest.raises(KernelFault, match="outside every tensor"):
        wrong_columns(folder, op, tmp_path)
    assert "fold-seen-by-kernel" in {finding.code for finding in binopt.check(op).findings}
