"""How a worker runs a task: its sandbox process, the model plug-in, and retries."""
