"""Prefect tasks: load a batch, call the science, write to the store."""
