"""The one language of terms, conditions, scales and derived variables. Nothing typed is run as code."""
