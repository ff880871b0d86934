"""Text from the responses to a dictionary of patches (Nanavova and Anishchenko)."""
