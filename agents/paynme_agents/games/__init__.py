"""Each game's players."""
