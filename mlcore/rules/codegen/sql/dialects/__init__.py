"""How each database spells things. `database.py` says what a dialect must supply."""
