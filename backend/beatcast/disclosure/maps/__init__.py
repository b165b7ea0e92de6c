"""What the Map page shows of the past."""
