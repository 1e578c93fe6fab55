"""Monte Carlo error rates."""
