"""The per-fold pipeline, cross-fitting and everything computed from held-out predictions."""
