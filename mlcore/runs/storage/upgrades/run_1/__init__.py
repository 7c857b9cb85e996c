"""Converting the runs of release 0.1.0. Nothing here follows later changes to the product.

Such a run holds raw files, and genomes that are indexes. So what 0.1.0 worked out again on opening
is frozen here: the reading, the binning, and for a chosen size the final selection.
"""

OLD_FILES = DATA, STATE, VIEWS, EDITS = "data.npz", "state.npz", "views.npz", "edits.json"
"""No later format has these names, so they are whole until a later `run.json` is in place."""
