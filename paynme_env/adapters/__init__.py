"""`Game` behind other libraries' interfaces. They hold no rule."""
