"""`python -m neocort` is the `neocort` command."""

from neocort.cli.main import main

if __name__ == "__main__":
    main()
