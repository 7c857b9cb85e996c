"""The parts of the Evolve page."""
