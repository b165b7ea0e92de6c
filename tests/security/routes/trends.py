from tests.security.routes.roles import STAFF

ROUTES = {
    "GET /trends": (STAFF,),
    "GET /trends/{tab}": (STAFF,),
}


def prepare(city):
    """Stores what the routes read, and gives the values for the blanks in their paths."""
    return {}
