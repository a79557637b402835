"""Detection and forecasting on streams, and how well they did."""
