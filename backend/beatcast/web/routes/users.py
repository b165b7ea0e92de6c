"""Users."""

from fastapi import APIRouter
from pydantic import BaseModel

from beatcast.disclosure.admin import users
from beatcast.domain import Strict, Text
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/users")


class NewUser(users.Access):
    name: Text


class Disabled(Strict):
    disabled: bool


class OneTimeLink(BaseModel):
    """The user sets their password there, within three days."""

    path: str


@router.get("")
def list_users(gate: SignedIn) -> users.Users:
    return users.list_users(gate)


@router.post("", status_code=201)
def add_user(gate: SignedIn, body: NewUser) -> OneTimeLink:
    return OneTimeLink(path=users.invite_user(gate, body.name, body))


@router.put("/{name}/access", status_code=204)
def change_access(gate: SignedIn, name: Text, body: users.Access) -> None:
    users.change_access(gate, name, body)


@router.put("/{name}/disabled", status_code=204)
def disable_or_enable(gate: SignedIn, name: Text, body: Disabled) -> None:
    """Disabling ends the user's logins and tokens at once."""
    users.set_disabled(gate, name, body.disabled)


@router.post("/{name}/unlock", status_code=204)
def unlock_user(gate: SignedIn, name: Text) -> None:
    users.unlock(gate, name)


@router.post("/{name}/reset")
def reset_password_and_second_factor(gate: SignedIn, name: Text) -> OneTimeLink:
    return OneTimeLink(path=users.reset(gate, name))


@router.delete("/{name}", status_code=204)
def remove_user(gate: SignedIn, name: Text) -> None:
    users.remove(gate, name)
