"""What the agents are made of."""
