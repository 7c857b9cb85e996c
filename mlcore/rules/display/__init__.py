"""Rules and their predictions as a person sees them: HTML, plain words and tables."""
