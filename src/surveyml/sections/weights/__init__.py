"""What `propensity` and `rake` share: how much the new weights vary, and the file that holds them."""
