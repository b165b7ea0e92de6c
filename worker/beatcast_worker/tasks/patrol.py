"""Patrol jobs."""
