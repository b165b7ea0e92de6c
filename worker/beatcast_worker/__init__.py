"""Background work: imports, feeds and forecasts."""
