"""Prefect tasks: load a batch, call the science, write to the store."""

# Each library would start a thread for every core, in every worker.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
