"""Background work: imports, feeds, forecasts, analyses and patrol plans."""
