"""What a stream model works out for itself: the clock, counters, the level, rhythms and the usual scale."""
