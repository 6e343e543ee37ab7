"""Pay Me."""
