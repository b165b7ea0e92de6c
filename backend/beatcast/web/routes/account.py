"""The caller's own account."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from beatcast.disclosure import account
from beatcast.disclosure.overview import Overview, overview
from beatcast.domain import Id, Role, Strict, Text
from beatcast.web.identity import Enrolling, SignedIn

router = APIRouter()


class Password(Strict):
    password: Text


class PasswordChange(Password):
    new_password: Text


class Code(Strict):
    code: Text


class Preview(Strict):
    role: Role | None


class NewToken(Strict):
    label: Text = Field(min_length=1)
    days: int = Field(90, ge=1, le=366)


class Token(BaseModel):
    token: str


@router.get("/overview")
def get_overview(gate: SignedIn) -> Overview:
    return overview(gate)


@router.get("/account")
def get_account(gate: Enrolling) -> account.Account:
    return account.account(gate)


@router.post("/logout", status_code=204)
def sign_out(gate: Enrolling) -> None:
    account.sign_out(gate)


@router.put("/account/password", status_code=204)
def change_password(gate: SignedIn, body: PasswordChange) -> None:
    account.change_password(gate, body.password, body.new_password)


@router.post("/account/second-factor")
def begin_second_factor(gate: Enrolling, body: Password) -> account.Enrolment:
    return account.begin_second_factor(gate, body.password)


@router.post("/account/second-factor/confirm")
def confirm_second_factor(gate: Enrolling, body: Code) -> list[str]:
    """Returns the recovery codes, this once."""
    return account.confirm_second_factor(gate, body.code)


@router.put("/account/preview", status_code=204)
def preview_a_lower_role(gate: SignedIn, body: Preview) -> None:
    account.preview_as(gate, body.role)


@router.get("/tokens")
def list_tokens(gate: SignedIn) -> list[account.TokenEntry]:
    """Your own. An admin gets everyone's."""
    return account.list_tokens(gate)


@router.post("/tokens", status_code=201)
def create_token(gate: SignedIn, body: NewToken) -> Token:
    return Token(token=account.create_token(gate, body.label, body.days))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(gate: SignedIn, token_id: Id) -> None:
    account.revoke_token(gate, token_id)
