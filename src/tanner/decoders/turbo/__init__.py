"""Turbo decoding: one BCJR over a choice of arithmetics, with a frame in each lane."""
