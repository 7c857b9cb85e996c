"""The kinds of genome. Other code reaches them only through `kind`, and finds them in `kinds`."""
