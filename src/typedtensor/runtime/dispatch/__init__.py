"""Sending a call to a compiled kernel when there is one, and to its Python definition otherwise."""
