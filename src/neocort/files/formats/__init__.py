"""One module for each format of file. Each gives a `Source`, whose cells `neocort.tables` interprets."""
