"""Patrol plans."""
