"""The codes of published standards."""
