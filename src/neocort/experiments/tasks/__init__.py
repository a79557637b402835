"""What several experiments share: their tasks, and how results on them are scored and drawn."""
