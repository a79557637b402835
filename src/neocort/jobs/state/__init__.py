"""What a run with `--state` leaves for the next. `docs/state.md` gives the rules and the layout."""
