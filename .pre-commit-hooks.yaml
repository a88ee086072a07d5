- id: typedtensor
  name: typedtensor
  description: Find array shape mistakes with mypy and the typedtensor plugin
  entry: typedtensor check
  language: python
  types_or: [python, pyi]
  # The hook's environment has NumPy but none of the project's other dependencies.
  args: [--ignore-missing-imports, --scripts-are-modules]
  require_serial: true
