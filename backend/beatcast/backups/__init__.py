"""Backups: one encrypted file with every table and the data key."""
