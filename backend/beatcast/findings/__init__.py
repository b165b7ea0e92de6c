"""What the pattern tools are asked and what they find, as the worker and the web share it."""
