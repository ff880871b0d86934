"""Output formats, overlays and the report."""
