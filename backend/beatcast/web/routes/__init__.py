"""The API, a module per noun. Each route hands its gate to a view."""
