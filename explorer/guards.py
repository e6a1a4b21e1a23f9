"""Keeping other sites out. Any page that the user has open can send requests to her own machine."""

from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.exceptions import SecurityError

# Flask refuses every other name, so a site cannot point its own at this machine.
HOSTS = ["127.0.0.1", "localhost"]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
REFUSAL = "ctxsim refuses requests from other sites. To follow a link from one, paste it into a new tab's address bar."


def refuse_other_sites() -> Response | None:
    """Another port of this machine is another site too. A request that names no source is not a page's."""
    if isinstance(request.routing_exception, SecurityError):
        raise request.routing_exception
    sources = [request.headers[name] for name in ("Origin", "Referer") if name in request.headers]
    is_ours = all(urlsplit(source)[:2] == ("http", request.host) for source in sources)
    if is_ours and request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none"):
        return None
    return Response(REFUSAL, 403, mimetype="text/plain")


def add_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")  # So that going back shows the labels as they now are.
    return response
