"""Dimensions as polynomials, and one rule per operation. Imports neither mypy nor NumPy."""
