"""Saved series."""
