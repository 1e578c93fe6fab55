"""Density evolution: where BP must fail on long codes, and where even MAP decoding must."""
