"""Native versions of the operations that make, index, join, traverse and export small tensors.

They are written in a subset of Python that `translation` turns into LLVM's language, and are never run as Python. Each
handles the common calls of one operation, and returns `DECLINED` for the rest, which its Python definition takes.
"""
