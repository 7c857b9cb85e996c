"""Steps that improve the candidates before the final choice. `choose` lists them in order."""
