"""Training plans, one module for each array file of a model.

Each has `plan(request) -> Step`; the last step's arrays are the weights.
"""
