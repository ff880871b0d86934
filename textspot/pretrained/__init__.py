"""Other people's published models: where they are, and what their files mean."""
