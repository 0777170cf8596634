"""One folder for each thing that a report says."""
