"""What models of streams share: the clock, level, trend, seasons, periods, thresholds and quantiles."""
