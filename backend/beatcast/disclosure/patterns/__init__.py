"""What the Patterns pages show."""
