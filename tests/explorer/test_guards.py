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
