"""The `neocort` command. It parses arguments and calls the library."""
