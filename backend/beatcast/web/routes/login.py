"""Signing in, and one-time links."""

from fastapi import APIRouter
from pydantic import BaseModel

from beatcast.domain import Strict, Text
from beatcast.web.identity import Doorstep

router = APIRouter()


class Credentials(Strict):
    name: Text
    password: Text
    code: Text | None = None


class Outcome(BaseModel):
    needs_code: bool


class Link(Strict):
    secret: Text


class Invited(BaseModel):
    """The name is null for the first admin, who chooses it."""

    name: str | None


class Acceptance(Link):
    name: Text = ""
    password: Text


@router.post("/login")
def sign_in(doorstep: Doorstep, body: Credentials) -> Outcome:
    return Outcome(needs_code=not doorstep.sign_in(body.name, body.password, body.code))


@router.post("/invitation/check")
def check_link(doorstep: Doorstep, body: Link) -> Invited:
    return Invited(name=doorstep.invited_name(body.secret))


@router.post("/invitation/accept", status_code=204)
def accept_link(doorstep: Doorstep, body: Acceptance) -> None:
    doorstep.accept_invitation(body.secret, body.name, body.password)
