"""From a table of text to typed rows. Nothing here touches the database."""
