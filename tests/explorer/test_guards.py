import queue
import signal
import socket
import subprocess
import sys
import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from ctxsim.explorer import explore, server
from ctxsim.query import InputError
from tests.explorer.conftest import Visitor


def test_it_listens_on_loopback_alone(visitor):
    port = urlsplit(visitor.url).port
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert {address.ip for address in listening if address.port == port} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Referer": "http://other.example/page"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_sites_and_host_names_can_neither_read_nor_label(banks, visitor, headers, status):
    form = {"dataset": "banks", "word": "bank", "key": banks.concordance(limit=1)[0]["key"], "label": "x"}
    for page in (
        visitor.request("GET", "/word?word=bank", headers=headers),
        visitor.post("/word/label", headers, **form),
    ):
        assert (page.status, "bank" in page.html, str(banks.path) in page.html) == (status, False, False)
    assert banks.labels() == []
    own = {"Origin": visitor.url.rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert "Stored: " in visitor.post("/word/label?word=bank", own, **form).text


def test_only_one_who_has_the_printed_address_can_read_or_label(banks, visitor):
    stranger = Visitor(visitor.url)
    form = {"dataset": "banks", "word": "bank", "key": banks.concordance(limit=1)[0]["key"], "label": "x"}
    for page in (
        *(stranger.request("GET", f"/word?word=bank{more}") for more in ("", "&token=")),
        stranger.get("/word", 403, word="bank", token="é"),
        stranger.get("/word", 403, word="bank", download="sentences.csv"),
        stranger.get("/nowhere", 403),
        stranger.post("/word/label", **form),
    ):
        assert (page.status, "bank" in page.html, str(banks.path) in page.html) == (403, False, False)
    assert banks.labels() == []
    token = visitor.opening.partition("token=")[2]
    opened = stranger.request("GET", f"/?token={token}", headers={"Sec-Fetch-Site": "cross-site"})
    assert opened.status == 200 and token not in opened.html and "HttpOnly" in opened.headers["Set-Cookie"]
    cookie = {"Cookie": opened.headers["Set-Cookie"].partition(";")[0]}
    assert stranger.request("GET", "/word?word=bank", headers=cookie).sentences
    with explore(port=0, browser=False) as other:
        assert Visitor(other.url.partition("?")[0]).request("GET", f"/?token={token}", headers=cookie).status == 403
    with explore(port=0, browser=False, token=False) as open_to_all:
        assert open_to_all.url.endswith("/") and Visitor(open_to_all.url).get("/word?word=bank").sentences


def test_the_address_that_starts_a_browser_works_once(index, monkeypatch):
    """Other users can see it among the browser's arguments."""
    addresses = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", addresses.put)
    with explore(port=0) as running:
        root, _, ticket = addresses.get(timeout=60).partition("?")
        stranger = Visitor(root)
        assert running.token not in ticket
        assert "Pairs" in stranger.get(stranger.get(f"/?{ticket}", 302).headers["Location"]).text
        stranger.get(f"/?{ticket}", 403)


def test_a_tunnel_may_have_another_port(banks, visitor):
    assert visitor.request("GET", "/word?word=bank", headers={"Host": "localhost:9000"}).sentences


def test_it_serves_no_file_but_its_own(banks, visitor):
    for address in ("/static/../app.py", "/static/%2e%2e/app.py", "/ctxsim-index/manifest.json", "/sql"):
        assert "There is no such page" in visitor.get(address, status=404).text
    assert "has no" in visitor.get("/word", status=400, word="bank", download="../manifest.json").text
    assert "default-src 'none'" in visitor.get("/").headers["Content-Security-Policy"]


def test_a_port_in_use_is_refused_if_named_and_else_passed_over(monkeypatch):
    opened = threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.set())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "USUAL_PORT", port := taken.getsockname()[1])
        with pytest.raises(InputError, match=f"Port {port} is in use"):
            explore(port=port)
        with explore() as running:
            assert opened.wait(60) and "Nothing to explore" in Visitor(running.url).get("/").text


def test_the_command_prints_its_address_and_ends_at_ctrl_c():
    command = [Path(sys.executable).with_name("ctxsim"), "explore", "--no-browser", "--port", "0"]
    # A program in the background inherits a SIGINT that is ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, usual)
        try:
            assert "Nothing to explore" in Visitor(process.stdout.readline().strip()).get("/").text
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
