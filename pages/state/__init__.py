"""What a visitor has chosen, and what all visitors share."""
