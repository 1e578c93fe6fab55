"""Belief propagation on vector lanes."""
