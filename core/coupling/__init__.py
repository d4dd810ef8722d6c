"""Where two domains push on one another. Each module joins one pair."""
