"""Checking arguments and results against their annotations at run time."""
