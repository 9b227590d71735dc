"""Finding codes: evidence."""

from .rule import Rule

RULES = {
    "fold-forbidden": Rule("warning", "The declared shares do not allow an existing fold."),
    "fold-seen-by-kernel": Rule("warning", "The kernel can see the difference across an existing fold."),
    "fold-objects-differ": Rule("warning", "The built objects differ across an existing fold."),
    "fold-unproven": Rule("note", "There is no evidence at hand for an existing fold."),
    "share-overrides-kernel": Rule("note", "A new fold rests on a share, although the kernel uses the type."),
    "prototype-outdated": Rule("note", "The definition made from an op.json no longer agrees with it."),
    "key-shared": Rule("note", "Two columns share a lookup key although the kernel tells them apart."),
    "objects-stale": Rule("note", "Built objects do not match the tree, and are not used."),
}
