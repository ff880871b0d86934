"""Evaluating systems on a data set: trials, their comparison, and the report."""
