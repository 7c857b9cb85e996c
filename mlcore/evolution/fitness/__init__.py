"""What a rule is worth for each consequent. See `scoring`."""
