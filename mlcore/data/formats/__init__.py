"""Stage 1 of reading, from bytes to cells. Each format has its library, and no cell is judged."""
