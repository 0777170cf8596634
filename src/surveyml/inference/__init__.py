"""One path from a fit to inference: a variance method gives `Estimates`, and `pool` combines several."""
