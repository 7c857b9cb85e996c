"""Do the rules still hold on new rows? `findings.py` decides, and `report.py` says so."""
