"""From a file's cells to a data set: the guesses, and the choices that overrule them."""
