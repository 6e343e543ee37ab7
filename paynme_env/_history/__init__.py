"""What each seat has seen happen: `chronicle` notes it in kernels, and `events` puts it in values."""
