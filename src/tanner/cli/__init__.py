"""Thin commands over the public API. Each imports what it needs when it runs, so `--help` is quick."""
