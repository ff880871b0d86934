"""The steps that train a detector of regions. `flows.plans.regions` wires them together."""
