"""What agents wrote down, taken apart into errors and points, and compared."""
