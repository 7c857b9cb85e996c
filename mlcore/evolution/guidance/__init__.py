"""What the user's guidance means for a run: kept rules, and forbidden votes."""
