"""Specs and files."""
