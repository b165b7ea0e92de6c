from tests.security.routes.roles import STAFF

ROUTES = {
    "GET /api/v1/filters": (STAFF,),
}


def prepare(city):
    """Stores what the routes read, and gives the values for the blanks in their paths."""
    return {}
