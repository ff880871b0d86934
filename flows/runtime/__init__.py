"""What every flow runs on: the Prefect server, the Dask cluster, and the run's context."""
