"""What `inspect` shows: a copy of a model runs over the rows, and is read on those that are worth a look."""
