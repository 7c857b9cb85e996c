"""All that is kept for an owner, and the gate through which a visitor reaches it."""
