"""The one gate between stored data and any person."""
