- id: binopt-check
  name: binopt check
  description: Check the binary mappings of the Ascend C operators that depend on the changed files.
  entry: binopt check --skip-unrelated
  language: python
  require_serial: true  # binopt uses all cores itself, and checks an operator once for all of its files
  types: [text]  # a kernel may include a file of any name
  exclude_types: [markdown]
