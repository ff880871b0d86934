"""Training the `net` detector and reader. Only `runtime` is needed to read."""
