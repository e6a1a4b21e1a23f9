"""A real explorer on loopback, over the corpus of banks and its tiny sense space."""

import html
import re
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from ctxsim.explorer import explore, tasks
from tests.explorer.reader import reader  # noqa: F401
from tests.labels.conftest import banks, built_banks, model  # noqa: F401


class Page(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def html(self):
        return self.body.decode()

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", self.html)).split())

    def all(self, pattern):
        return [html.unescape(found) for found in re.findall(pattern, self.html, re.DOTALL)]

    @property
    def sentences(self):
        return [re.sub("<[^>]*>", "", line) for line in self.all(r'<a class="line"[^>]*>(.*?)</a>')]

    @property
    def marks(self):
        """The address behind each mark of a figure, by what it says of itself."""
        found = re.findall(r'<a href="([^"]*)" class="mark[^>]*><\w+ aria-label="([^"]*)"', self.html)
        return {html.unescape(about): html.unescape(address) for address, about in found}

    def mark(self, start):
        return next(address for about, address in self.marks.items() if about.startswith(start))


class Visitor:
    def __init__(self, url):
        self.url, _, token = url.partition("?token=")
        self.opening, self._headers = url, {"Authorization": f"token {token}"} if token else {}

    def request(self, method, address, body=None, headers=()):
        connection, parts = HTTPConnection(urlsplit(self.url).netloc, timeout=120), urlsplit(address)
        connection.request(method, f"{parts.path}?{parts.query}", body, self._headers | dict(headers))
        response = connection.getresponse()
        return Page(response.status, dict(response.headers), response.read())

    def get(self, address, status=200, **arguments):
        joint = "&" if "?" in address else "?"
        page = self.request("GET", address + (joint + urlencode(arguments, True) if arguments else ""))
        assert page.status == status, page.html
        return page

    def post(self, address, headers=(), **form):
        """Returns the page that follows, whose `address` it keeps."""
        headers = {"Content-Type": "application/x-www-form-urlencoded", **dict(headers)}
        page = self.request("POST", address, urlencode(form, True), headers)
        if page.status != 303:
            return page
        self.address = page.headers["Location"]
        return self.get(self.address)


@pytest.fixture
def visitor(monkeypatch):
    """At the index in the default place, which need not exist yet."""
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 120)
    with explore(port=0, browser=False) as running:
        yield Visitor(running.url)
