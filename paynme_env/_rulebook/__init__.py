"""What a game says of itself in Python: its actions, its rounds' results, and its words."""
