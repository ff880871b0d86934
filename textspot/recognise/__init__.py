"""Readers and dictionary correction."""
