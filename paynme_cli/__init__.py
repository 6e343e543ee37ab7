"""The `paynme` command: it parses, calls and prints."""
