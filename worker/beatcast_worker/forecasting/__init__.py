"""Forecasting on arrays. Nothing here knows the database or the queue."""
