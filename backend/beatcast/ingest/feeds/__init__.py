"""Sources that bring new incidents unattended."""
