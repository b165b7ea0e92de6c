"""Patrol planning."""
