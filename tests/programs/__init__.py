"""Random programs, and the means to judge them."""
