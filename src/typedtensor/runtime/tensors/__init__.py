"""Immutable shaped values on NumPy storage, and the operations on them."""
