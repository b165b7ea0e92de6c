"""What the Trends pages show."""
