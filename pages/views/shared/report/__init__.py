"""The report: a run as one HTML file that needs no network, and prints on A4."""
