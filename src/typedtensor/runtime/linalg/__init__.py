"""The implementation of `typedtensor.linalg`."""
