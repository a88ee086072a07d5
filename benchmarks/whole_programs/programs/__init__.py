"""The programs, as a user of typedtensor writes them. Each has a `run`, and makes its inputs on import."""
