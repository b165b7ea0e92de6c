"""Getting incidents and their context in."""
