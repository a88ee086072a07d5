"""scikit-learn, written as Python for the engine to follow. These files are never imported."""
