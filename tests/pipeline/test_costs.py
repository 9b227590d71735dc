"""Instances in `suggest`: the ranking, the remedies, what `wrap` adds, minutes, and the totals of a real build."""

import pytest
from support.lists import edit, entry, library
from support.operators import copy_cpp, kernel, run, run_json, write
from support.project import USES_TYPE, add_operator

import binopt
from binopt.commands.wrap.results import JobTime, WrapResult

BY_KEY = """if (TILING_KEY_IS(1)) { Run<half>(x); }
else if (TILING_KEY_IS(2)) { Run<bfloat16_t>(x); }
else if (TILING_KEY_IS(3)) { Run<float>(x); }"""
FLOATS = ("float16", "bfloat16", "float32")


def keys(number):
    return "".join(f"TILING_KEY_IS({key});" for key in range(number))


def suggested(root, **options):
    result = binopt.suggest_paths(root, **options)
    (best,) = result.operators
    return best, {finding.code: finding for finding in result.findings}


def with_kernel(root, text, types="FLOAT16 BF16 FLOAT"):
    write(root / "op_host/copy.cpp", copy_cpp(types))
    write(root / "op_kernel/copy.cpp", text)
    return suggested(root, verbose=True)


def template(body, values="KIND_FP16, KIND_BF16, KIND_FP32"):
    return f"""#include "kernel_operator.h"
#define KIND_FP16 1
#define KIND_BF16 2
#define KIND_FP32 3
ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_BOOL_DECL(fast, 0, 1), ASCENDC_TPL_DTYPE_DECL(kind, {values}));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(fast, 0, 1), ASCENDC_TPL_DTYPE_SEL(kind, {values})));
template <bool isFast, int elemKind>
__global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y) {{
{body}
}}
"""


def test_savings_are_ranked_by_instances_and_only_they_are_counted_by_default(tmp_path, capsys):
    add_operator(tmp_path / "many", "FLOAT16 BF16 INT16 INT8")
    add_operator(tmp_path / "deep", "FLOAT16 BF16", body=keys(10))
    add_operator(tmp_path / "kept", body=USES_TYPE + keys(5))
    add_operator(tmp_path / "lone", "INT8")

    def figures(*flags):
        rows = run_json(capsys, "suggest", tmp_path, *flags)[1]["operators"]
        return [(row["op"], row["instances_now"], row["instances_after"]) for row in rows]

    assert figures() == [("Deep", 20, 10), ("Many", 4, 1), ("Kept", None, None), ("Lone", None, None)]
    assert figures("--verbose")[2] == ("Kept", 15, 15)
    assert figures("--op", "Kept") == [("Kept", 15, 15)]
    assert binopt.suggest_paths(sorted(tmp_path.iterdir())).operators[2].instances_now == 15


def test_one_operator_gets_its_remedy_without_verbose(tmp_path, capsys):
    with_kernel(tmp_path, template("Run<DTYPE_X, isFast>();"))
    out = run(capsys, "suggest", tmp_path)[1]
    assert "3 binaries, none to save, but 12 instances could go" in out
    assert "never names its template argument elemKind" in out


def test_a_fold_that_leaves_one_binary_is_as_good_as_a_guard_and_comes_first(tmp_path):
    best, notes = with_kernel(tmp_path, kernel(BY_KEY))
    assert [remedy[:2] for remedy in best.remedies] == [("fold", 6), ("wrap", 6), ("type-guard", 6)]
    assert notes["type-chosen-by-key"].help.startswith("make the fold, which leaves 3; or else")
    assert not any("rules out" in effect for effect in best.side_effects)
    assert "The tiling key chooses the type of x at run time" in best.proofs[1]
    assert "op_kernel/copy.cpp:3," in best.proofs[1]


def test_a_fold_by_width_rules_out_the_better_guard(tmp_path):
    library(tmp_path, [*map(entry, FLOATS)], "launcher", BY_KEY)
    best, notes = suggested(tmp_path)
    assert (best.instances_now, best.instances_after, best.instances_blocked) == (9, 6, 3)
    assert [remedy[:2] for remedy in best.remedies] == [("wrap", 6), ("type-guard", 6), ("fold", 3)]
    assert best.side_effects[-1].endswith("about 3 instances would be left for one SoC, not 6.")
    assert "do without the fold and put `#if ORIG_DTYPE_X ==" in notes["type-chosen-by-key"].help


@pytest.mark.parametrize("listed", [True, False], ids=["by width", "by a query"])
def test_no_guard_is_advised_on_a_type_that_is_folded_already(tmp_path, listed):
    if listed:
        library(tmp_path, [*map(entry, FLOATS)], "launcher", BY_KEY)
        binopt.suggest_paths(tmp_path).write()
    else:
        add_operator(tmp_path / "copy", "FLOAT16 BF16 FLOAT", "FLOAT16 FLOAT16 FLOAT", BY_KEY)
    best, notes = suggested(tmp_path, verbose=True)
    assert best.instances_now == 6
    assert "type-chosen-by-key" not in notes
    assert "type-guard" not in [remedy.kind for remedy in best.remedies]


@pytest.mark.parametrize("own_kernel", [False, True])
def test_a_fold_on_another_soc_rules_out_a_guard_in_the_file_that_they_share(tmp_path, own_kernel):
    folded = library(tmp_path, [*map(entry, FLOATS)], "launcher", BY_KEY)
    unfolded = folded.read_text()
    binopt.suggest_paths(tmp_path).write()
    write(folded.parents[1] / "ascend950" / folded.name, unfolded)
    other = (
        'OpAICoreConfig other; other.ExtendCfgInfo("opFile.value", "copy_apt");'
        if own_kernel
        else "OpAICoreConfig other;"
    )
    edit(
        folded.parents[2] / "copy_def.cpp",
        "this->AICore()",
        f'{other} this->AICore().AddConfig("ascend950", other); this->AICore()',
    )
    write(folded.parents[3] / "op_kernel/copy_apt.cpp", kernel(BY_KEY))
    best, notes = suggested(tmp_path, soc="ascend950")
    assert (best.instances_now, "type-chosen-by-key" in notes) == (9, own_kernel)


def test_following_the_advice_gives_the_instances_that_it_promised(tmp_path):
    promised = 9 - with_kernel(tmp_path, kernel(BY_KEY))[0].remedies[-1].instances
    branches = zip(("DT_FLOAT16", "DT_BF16", "DT_FLOAT"), BY_KEY.replace("else ", "").split("\n"))
    guarded = "".join(f"#if ORIG_DTYPE_X == {name}\n{branch}\n#endif\n" for name, branch in branches)
    best, notes = with_kernel(tmp_path, kernel(guarded))
    assert (best.instances_now, best.remedies, "type-chosen-by-key" in notes) == (promised, (), False)


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        (template("if constexpr (elemKind == 1) { Run<half, isFast>(); } else if (elemKind == 3) Run<float>();"), 6),
        (template("Run<TypeOf<elemKind>, isFast>();"), 12),
        (template("Run<TypeOf<elemKind>, isFast>();", "1, 2, 3"), None),
        (kernel("#define ON(k, T) if (TILING_KEY_IS(k)) { Run<T>(); }\nON(1, half) ON(2, float)"), 3),
        (
            kernel(
                keys(2) + "\n#if TILING_KEY_VAR == 0\nRun<half>();\n#elif TILING_KEY_VAR == 1\nRun<float>();\n#endif"
            ),
            3,
        ),
        (kernel(BY_KEY + USES_TYPE), None),
        (
            kernel("if (TILING_KEY_IS(1)) { Run<half, float>(); } else if (TILING_KEY_IS(2)) { Run<half, float>(); }"),
            None,
        ),
        (kernel("if (TILING_KEY_IS(1)) { static_cast<half>(x); } else if (TILING_KEY_IS(2)) { Run<float>(); }"), None),
    ],
)
def test_how_a_kernel_may_choose_its_type(tmp_path, text, saved):
    best, _ = with_kernel(tmp_path, text)
    assert next((each.instances for each in best.remedies if each.kind == "type-guard"), None) == saved


def test_a_choice_between_offset_types_is_not_taken_for_the_tensors(tmp_path):
    body = "if (TILING_KEY_IS(1)) { Run<int32_t>(); } else if (TILING_KEY_IS(2)) { Run<int64_t>(); }"
    assert "type-chosen-by-key" not in with_kernel(tmp_path, kernel(body), "INT32 INT64 FLOAT")[1]


def test_an_argument_that_is_never_named_is_advised_and_never_edited(tmp_path):
    text = template("Run<DTYPE_X, isFast>();")
    best, notes = with_kernel(tmp_path, text)
    assert best.remedies == (("unused-argument", 12, "elemKind"),)
    assert notes["template-argument-unused"].line == 7
    assert binopt.suggest_paths(tmp_path, verbose=True).write() == []
    through_a_macro = "#define RUN Run<DTYPE_X, isFast, elemKind>()\n" + template("RUN;")
    assert with_kernel(tmp_path, through_a_macro)[0].remedies == ()


def test_modes_and_relocatable_objects_are_a_figure_of_their_own(tmp_path):
    options = "IMPL_MODE high_performance,high_precision OPTIONS --op_relocatable_kernel_binary=true"
    write(tmp_path / "CMakeLists.txt", f"add_kernel_sources({options})")
    best, notes = with_kernel(tmp_path, kernel(USES_TYPE + keys(2)))
    assert (best.instances_now, best.repeats, notes["relocatable-objects"].line) == (6, 4, 1)


def test_a_kernel_that_cannot_be_counted_says_why(tmp_path):
    best, notes = with_kernel(tmp_path, kernel("TILING_KEY_IS(FIRST);"))
    assert (best.saved, best.instances_now, notes["instances-unknown"].line) == (2, None, 3)


@pytest.mark.parametrize(
    ("setup", "options", "advice"),
    [
        ({"body": keys(4)}, {}, "`binopt wrap -- BUILD_COMMAND` needs no edit, and spares the compiler 1 binary and 4"),
        ({"body": USES_TYPE}, {"share": "any"}, "`binopt shrink`"),
        ({"mode": 1}, {}, "`binopt shrink`"),
    ],
    ids=["source", "declared", "key mode"],
)
def test_a_blocked_saving_ends_in_wrap_only_where_wrap_reaches_it(tmp_path, setup, options, advice):
    library(tmp_path, [entry("float16"), entry("float32")], "launcher", **setup)
    best, notes = suggested(tmp_path, **options)
    assert (best.blocked, best.wrappable) == (1, int("wrap" in advice))
    assert notes["saving-blocked"].help.startswith(advice)
    assert notes["saving-blocked"].help.count("`binopt") == 1


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "CMakeLists.txt", 'option(ENABLE_EXPERIMENTAL "More operators" OFF)')
    add_operator("deep", body=keys(10), socs=("ascend910b", "ascend950"))
    add_operator("flat")
    add_operator("kept", body=USES_TYPE + keys(20))
    add_operator("experimental/deep", body=keys(100))
    return tmp_path


def text_of(capsys, *flags):
    return " ".join(run(capsys, "suggest", ".", *flags)[1].split())


def test_totals_are_for_each_soc_and_leave_out_what_is_not_built(tree, capsys):
    out = text_of(capsys, "--verbose")
    assert "3 operators, 12 binaries: 6 saved (50.0%)" in out
    assert "123 kernel instances: 42 saved" in out
    assert "ascend910b 9 4 93 22 ascend950 3 2 30 20" in out
    assert "1 operator, 3 binaries. Saved there: 2 binaries and 200 instances" in out
    assert "remedy Kept on ascend910b 3 60 48.8% 20 keys in a binary Deep" in out
    assert "minute" not in out
    write(tree / "CMakeLists.txt", 'option(ENABLE_EXPERIMENTAL "More operators" ON)')
    assert "4 operators, 15 binaries" in text_of(capsys)


def test_the_page_draws_where_the_instances_are_without_verbose(tree, capsys):
    chart = text_of(capsys, "--format", "html").partition("Where the instances are")[2].partition("</section>")[0]
    assert chart.index("Kept on ascend910b") < chart.index("30: the fold saves 20")


def job(op, seconds, outcome="compiled", soc="ascend910b"):
    return JobTime(op, soc, (), seconds, 1, outcome, "first", "")


def record(*jobs):
    return WrapResult(0, jobs, (), None).to_json()


def log(script, seconds, soc="Ascend910B1"):
    started = (
        f"[2025-01-01 10:00:00] Build started: asc_opc /b/{script}.py --main_func=f --soc_version={soc} --op_mode=d"
    )
    return f"{started}\nwarnings\n" + (f"[2025-01-01 10:09:00] exe_time: {seconds} s\n" if seconds else "")


@pytest.mark.parametrize(
    "files",
    [
        {"times": record(job("Deep", 60), job("Deep", 120.0, "copied"), job("Deep", 9, "failed"), job("Other", 7))},
        {
            "times/bin/build_logs/deep_binary_high_performance.json_0.log": log("deep_apt", 100),
            "times/bin/build_logs/deep_binary_high_performance.json_1.log": log("deep_apt", 80),
            "times/bin/build_logs/deep_binary_high_performance.json_2.log": log("deep_apt", None),
        },
    ],
    ids=["record", "logs"],
)
def test_timings_give_minutes_for_the_operator_and_soc_that_they_are_for(tree, capsys, files):
    for name, content in files.items():
        write(tree / name, content)
    timed = [s for s in binopt.suggest_paths(".", timings="times").operators if s.seconds_now is not None]
    assert [(s.op, s.soc, s.experimental, s.seconds_now, s.seconds_saved) for s in timed] == [
        ("Deep", "ascend910b", False, 270, 180)
    ]
    words = "4.5 minutes of compile time for 3 binaries; the edits save about 3.0 minutes. For 3 of them that is scaled"
    assert words in text_of(capsys, "--timings", "times")


@pytest.mark.parametrize(
    ("seconds", "modes", "words"),
    [
        ([60] * 3, "a", "3.0 minutes, of which the edit saves about 2.0 minutes. column"),
        ([60] * 6, "a,b", "6.0 minutes, of which the edit saves about 4.0 minutes. column"),
        ([60], "a", "about 2.0 minutes. That is scaled: the timings have 1 job, and this build has 3."),
        ([60] * 12, "a", "about 2.0 minutes. That is scaled: the timings have 12 jobs, and this build has 3."),
        ([0.9] * 3, "a", "3 seconds, of which the edit saves about 2 seconds. column"),
    ],
    ids=["whole", "two modes", "cut short", "from before a fold", "short"],
)
@pytest.mark.parametrize("body", ["", "TILING_KEY_IS(FIRST);"], ids=["counted", "not counted"])
def test_the_time_is_for_the_jobs_of_the_table_whatever_was_timed(tree, capsys, body, seconds, modes, words):
    add_operator("flat", body=body)
    write(tree / "flat/CMakeLists.txt", f"add_kernel_sources(IMPL_MODE {modes})")
    write(tree / "times", record(*(job("Flat", each) for each in seconds)))
    assert words in text_of(capsys, "--op", "Flat", "--timings", "times")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{}", "not a record of times"),
        (record().replace('"version": 1', '"version": 2'), "version is not 1"),
        (record(), "no time of a finished compile job"),
        (record(job("Deep", "1")), "must have an op, a soc and its seconds"),
        (record(job("Deep", True)), "must have an op, a soc and its seconds"),
        (record(job("Deep", 0)), "no time of a finished compile job"),
        (record(job("Deep", -1)), "negative"),
        (record(job("Deep", 10**400)), "too many"),
        (record(job("Deep", 1, soc="ascend310p")), "no time here is for one of these"),
        (record(job("Deep", 1))[:-9], "not valid JSON"),
    ],
)
def test_timings_that_say_nothing_stop_the_run_before_it_writes(tree, capsys, content, words):
    write(tree / "times", content)
    status, _, err = run(capsys, "suggest", ".", "--timings", "times", "--write")
    assert (status, words in err) == (2, True)
    assert "ForBinQuery" not in (tree / "flat/op_host/flat_def.cpp").read_text()
