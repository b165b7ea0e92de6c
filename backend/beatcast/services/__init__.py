"""The embedded PostGIS and Valkey, and the processes that `up` keeps running."""
