"""From a fit to estimates with their covariance, tests and intervals."""
