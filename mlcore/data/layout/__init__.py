"""Stage 2 of reading, from cells to a layout: the header, the rows of data, the label columns."""
