"""Where work runs: threads, progress and cancelling, and Dask clusters."""
