"""What the Data and Admin pages show and change."""
