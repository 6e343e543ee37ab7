"""What `paynme bench` measures. docs/performance.md gives the method."""
