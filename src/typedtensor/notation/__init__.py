"""The ways of writing down a shape, each read into the one form of declared type in `forms`."""
