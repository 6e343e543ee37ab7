"""Pay Me's players."""
