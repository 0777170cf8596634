"""From a survey to a sample: terms, weights and groups as arrays."""
