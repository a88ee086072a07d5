"""An abstract interpreter that follows shapes through a module's statements, in step with mypy."""
