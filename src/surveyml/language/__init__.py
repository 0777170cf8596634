"""The grammar of terms and conditions. Nothing that a user types is run as code."""
