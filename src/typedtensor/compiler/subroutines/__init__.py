"""Loops that programs call, for what cannot be unrolled or is too large for that."""
