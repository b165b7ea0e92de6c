ROUTES = {}


def prepare(city):
    """Stores what the routes read, and gives the values for the blanks in their paths."""
    return {}
