"""The llvmlite back end. Nothing here is imported before the first kernel is needed."""
