"""Why a model is unsure of a row's label."""
