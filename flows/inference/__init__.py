"""Batch inference on the driver: hash the inputs, dispatch what is new, and write the output."""
