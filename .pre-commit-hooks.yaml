- id: binopt-check
  name: binopt check
  description: Check the binary mappings of Ascend C operators against their kernels.
  entry: binopt check
  language: python
  # An edit to a kernel or a header can break a fold in another file, so the whole tree is checked.
  pass_filenames: false
  files: '(?i)(\.(cpp|cc|cxx|asc|h|hpp|inc|json|ini|toml|cmake)|CMakeLists\.txt)$'
