"""Detectors: an image in, located words out."""
