"""Each lesson's words, controls and picture."""
