"""Between mypy's types and the values of the shape algebra."""
