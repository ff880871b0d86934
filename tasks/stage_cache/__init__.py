"""`--keep`: caching the intermediate stages of inference in the store."""
