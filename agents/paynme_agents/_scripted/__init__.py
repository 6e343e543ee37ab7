"""What the scripted players of every game are made of."""
