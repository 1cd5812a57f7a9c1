"""What the cadences have to tell people."""
