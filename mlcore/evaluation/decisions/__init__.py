"""What a user needs to choose a cut-off: what each would give, and how true the risks are."""
