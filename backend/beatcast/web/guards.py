"""What every request passes: host, origin and size checks, and protective headers."""

import threading
import time
from collections import deque
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from beatcast.domain import MAX_FILE_BYTES
from beatcast.errors import TooFrequent
from beatcast.settings import LOOPBACK_HOSTS, Settings

MAX_BODY_BYTES = 2**18
LOGINS_A_MINUTE = 60
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def content_policy(tiles_url: str | None = None) -> str:
    tiles = " " + "/".join(tiles_url.split("/")[:3]) if tiles_url else ""
    return (
        f"default-src 'self'; img-src 'self' data:; connect-src 'self'{tiles}; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


class Guards:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._headers = {
            "Content-Security-Policy": content_policy(),
            "X-Content-Type-Options": "nosniff",
            # Tile servers ask who is calling; they get our host, never the view in the address.
            "Referrer-Policy": "strict-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        if settings.uses_tls:
            self._headers["Strict-Transport-Security"] = "max-age=31536000"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = scope["path"] == "/api/v1/uploads"
        limit, received = MAX_FILE_BYTES if is_upload else MAX_BODY_BYTES, 0
        size = f"{limit // 2**30} GB" if is_upload else f"{limit // 2**10} kB"
        too_large = HTTPException(413, f"The request is larger than the limit of {size}.")

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                cache = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                for name, value in (self._headers | {"Cache-Control": cache}).items():
                    headers.setdefault(name, value)
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._refusal(scope, headers)
        if int(headers.get("content-length", 0)) > limit:
            refusal = too_large
        app = (
            JSONResponse({"detail": refusal.detail}, refusal.status_code) if refusal else self._app
        )
        return await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, scope: Scope, headers: Headers) -> HTTPException | None:
        host = headers.get("host", "").lower()
        name = host[1 : host.find("]")] if host.startswith("[") else host.partition(":")[0]
        if (
            name not in (*LOOPBACK_HOSTS, self._settings.public_host)
            and scope["path"] != "/healthz"
        ):
            return HTTPException(400, "This host name is not trusted. Set BEATCAST_PUBLIC_URL.")
        origin = headers.get("origin")
        own = (host, urlsplit(self._settings.public_url or "").netloc.lower() or host)
        if scope["method"] not in SAFE_METHODS and origin and origin.partition("://")[2] not in own:
            return HTTPException(403, "This request came from another site.")
        return None


class LoginRate:
    """Limits tries from each address, whatever names they use."""

    def __init__(self) -> None:
        self._tries: deque[tuple[float, str | None]] = deque()
        self._lock = threading.Lock()

    def admit(self, address: str | None) -> None:
        with self._lock:
            now = time.monotonic()
            while self._tries and self._tries[0][0] < now - 60:
                self._tries.popleft()
            if sum(source == address for _, source in self._tries) >= LOGINS_A_MINUTE:
                raise TooFrequent("There have been too many tries from here. Wait a minute.")
            self._tries.append((now, address))
