from tests.security.routes.roles import ANALYSTS

ROUTES = {
    "GET /patterns": (ANALYSTS,),
    "GET /patterns/{tab}": (ANALYSTS,),
}


def prepare(city):
    """Stores what the routes read, and gives the values for the blanks in their paths."""
    return {}
