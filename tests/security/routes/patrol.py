from tests.security.routes.roles import STAFF

ROUTES = {
    "GET /patrol": (STAFF,),
    "GET /patrol/{tab}": (STAFF,),
}


def prepare(city):
    """Stores what the routes read, and gives the values for the blanks in their paths."""
    return {}
