"""Finding codes: proofs by compiling."""

from .rule import Rule

RULES = {
    "compiler-missing": Rule("error", "--compile found no clang that is new enough.", stops=True),
    "headers-missing": Rule("error", "--compile did not find Ascend C's headers.", stops=True),
    "compile-possible": Rule("note", "--compile might prove further folds."),
    "compile-unknown": Rule("note", "Columns could not be compared by compiling, so they stay apart."),
    "lock-missing": Rule("note", "A fold rests on a compiled proof that binopt.lock does not have."),
    "lock-stale": Rule("warning", "A file has changed since a proof in binopt.lock was made, so it does not count."),
    "lock-unreadable": Rule("warning", "binopt.lock cannot be read, so none of its proofs counts."),
}
