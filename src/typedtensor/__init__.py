"""Statically shaped tensors, and a mypy plugin that checks their shapes and NumPy's."""
