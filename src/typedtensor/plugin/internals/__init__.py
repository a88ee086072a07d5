"""Every use of mypy beyond its plugin API, and every change to its state. mypy promises nothing about these.

The rest of the plugin only reads syntax trees, and reads and makes types.
"""
