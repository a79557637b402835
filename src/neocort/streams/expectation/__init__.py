"""What a field should hold: its calendar and trend, its recent level, learned sequences, and other fields."""
