"""What only `neocort detect` has: its controls, and its table of incidents."""
