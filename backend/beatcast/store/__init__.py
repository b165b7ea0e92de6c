"""Tables and queries, a module per subject."""
