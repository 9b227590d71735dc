- id: binopt-check
  name: binopt check
  description: Check the binary mappings of the Ascend C operators that depend on the changed files.
  entry: binopt check --skip-unrelated
  language: python
  # binopt uses all cores itself, and checks an operator once for all of its files.
  require_serial: true
  # A kernel may include a file of any name, so only prose and pictures are left out.
  files: '(?i)^(?!.*\.(md|rst|png|jpe?g|gif|svg|pdf)$).+'
