"""Reading URLs from files. ``reader.Reader`` is the way in, and each other module has one job."""
