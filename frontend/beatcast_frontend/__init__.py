"""The page templates, and the browser code once it is built."""
