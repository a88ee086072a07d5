"""The border with untyped data: declared types, read and enforced at run time."""
