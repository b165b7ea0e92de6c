"""Answers that the browser saves as files."""

from fastapi import Response


def download(content: bytes | str, name: str, media_type: str = "text/csv") -> Response:
    return Response(
        content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type
    )
