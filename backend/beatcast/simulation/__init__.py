"""A made-up city, generated from a seed: the demo, and an oracle for tests."""
