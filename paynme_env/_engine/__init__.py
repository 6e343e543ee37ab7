"""The games as kernels over one game's state. `spec.Engine` lists what a game must provide."""
