"""Label formats in, and rendered scenes."""
