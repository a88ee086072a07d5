"""Running ordinary Python and NumPy code on symbolic scalars, to learn the straight-line program that it computes."""
