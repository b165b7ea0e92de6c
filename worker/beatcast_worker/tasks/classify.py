"""Trains the offence classifier as a chord."""
