"""What each seat has seen happen: noted by kernels, and told as events."""
