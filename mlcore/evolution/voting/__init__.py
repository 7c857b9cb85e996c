"""What evolution looks for under each kind of voting."""
