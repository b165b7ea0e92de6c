"""Patrol, as each caller may see and change it. A plan holds only what a supervisor may see."""
