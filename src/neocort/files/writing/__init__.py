"""Writing results: the writer, where its rows go, and how they are spelled."""
