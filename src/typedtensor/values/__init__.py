"""What is known of a Python object before the program runs."""
