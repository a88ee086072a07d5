"""Operations on small shapes, written out as straight-line code."""
