"""Optimal decoding: exact posteriors, and the code as a spin glass."""
