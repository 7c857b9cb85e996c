"""Where a generation's individuals come from. See `breeding`."""
