"""Who is answered. Other people may be logged in to this machine, and any open page can send requests to it."""

import secrets
from urllib.parse import urlsplit

from cachetools import TTLCache
from flask import Response, g, request
from werkzeug.exceptions import SecurityError

TICKET_SECONDS = 60
OTHER_SITE = (
    "ctxsim refuses requests from other sites. To follow a link from one, paste it into a new tab's address bar."
)
NO_TOKEN = (
    "This explorer is private. Open the whole address that it printed when it started, with ?token= at its end. "
    "Your bookmarks then work in this browser, until it stops."
)


class Access:
    """With no `token`, anyone on this machine is let in.

    Other users can read a program's arguments, so a browser is started with a one-time `ticket`, which soon expires.
    """

    def __init__(self, token: str | None, port: int) -> None:
        self.token, self.ticket = token, secrets.token_hex(24)
        # Cookies do not keep to a port, so two explorers would share one.
        self._cookie, self._tickets = f"ctxsim-{port}", TTLCache[str, bool](1, TICKET_SECONDS)
        self._tickets[self.ticket] = True

    def refusal(self) -> Response | None:
        if isinstance(request.routing_exception, SecurityError):
            raise request.routing_exception
        # No other site knows the token, so a link that has it may come from anywhere, such as a notebook.
        g.gives_token = bool(self.token) and self._is_in_address()
        if g.gives_token:
            return None
        if _is_from_another_site():
            return Response(OTHER_SITE, 403, mimetype="text/plain")
        given = request.cookies.get(self._cookie, ""), request.headers.get("Authorization", "").removeprefix("token ")
        if self.token and not any(_is_same(secret, self.token) for secret in given):
            return Response(NO_TOKEN, 403, mimetype="text/plain")
        return None

    def _is_in_address(self) -> bool:
        given = request.args.get("token", "")
        if _is_same(given, self.ticket) and self._tickets.pop(self.ticket, False):
            return True
        return _is_same(given, self.token or "")

    def remember(self, response: Response) -> Response:
        if self.token and g.get("gives_token"):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
            if response.location:  # The request that follows has the same source as this one.
                address, mark, place = response.location.partition("#")
                response.location = f"{address}{'&' if '?' in address else '?'}token={self.token}{mark}{place}"
        return response


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_from_another_site() -> bool:
    """Another port of this machine is another site too. A request that names no source is not a page's."""
    sources = [request.headers[name] for name in ("Origin", "Referer") if name in request.headers]
    is_ours = all(urlsplit(source)[:2] == ("http", request.host) for source in sources)
    return not (is_ours and request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none"))
