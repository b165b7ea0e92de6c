"""Saved views of the map."""
