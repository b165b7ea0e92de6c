"""Thin tasks: load, compute, save."""
