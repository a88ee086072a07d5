"""The interpreter: it runs programs on shapes, and gives shapes, reasons and errors by their place in the source."""
