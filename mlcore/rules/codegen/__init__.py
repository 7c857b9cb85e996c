"""Rules as code in other languages."""
