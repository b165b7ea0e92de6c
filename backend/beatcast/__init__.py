"""Hotspot maps and crime forecasts for police agencies."""
