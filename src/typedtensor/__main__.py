"""`python -m typedtensor` is the `typedtensor` command."""

import os
import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        # `-m` puts the current folder first, where a `signal.py` that is to be checked would be imported and run.
        sys.path[0] = os.path.dirname(os.__file__)
    from typedtensor.command import main

    main()
