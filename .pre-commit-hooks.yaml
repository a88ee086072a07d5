- id: typedtensor
  name: typedtensor
  description: Find array shape mistakes before the program runs
  entry: typedtensor check
  language: python
  types_or: [python, pyi, jupyter]
  # One run sees all the changed files, so that one mistake gives one error. It uses all cores itself.
  require_serial: true
