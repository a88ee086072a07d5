"""Tables from the public names of array libraries to shape rules. Imports neither mypy nor NumPy."""
