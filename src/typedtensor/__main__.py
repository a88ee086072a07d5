"""`python -m typedtensor` is the `typedtensor` command."""

from typedtensor.command import main

if __name__ == "__main__":
    main()
