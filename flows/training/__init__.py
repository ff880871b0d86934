"""Running a training DAG, validating the model, and promoting it."""
