"""Requests to an app of our own, as another page or program on this machine might make them."""

import http.client
import socket
import uuid
from urllib.parse import urlsplit

import pytest

from surveyml.app.guard import MAX_UPLOAD_MB
from surveyml.cli import main


def answer(address, path=None, method="GET", **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, path or parts.path, headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def origin_of(address):
    return f"http://{urlsplit(address).netloc}"


def test_the_printed_address_is_on_loopback_and_opens_a_page_that_may_load_nothing_else(address):
    response = answer(address)
    assert (urlsplit(address).hostname, response.status) == ("127.0.0.1", 200)
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert answer(address, urlsplit(address).path.rstrip("/")).headers["Location"] == urlsplit(address).path


@pytest.mark.parametrize("path", ["/", "/app.js", "/wrong/", "/%C3%A9/", "/view"])
def test_nothing_is_served_without_the_token(address, path):
    assert answer(address, path).status == 403


@pytest.mark.parametrize(
    "headers", [{"Host": "example.test"}, {"Origin": "http://example.test"}, {"Origin": "null"}]
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(address, headers):
    assert answer(address, **headers).status == 403


@pytest.mark.parametrize("path", ["view", "download", f"upload/{uuid.UUID(int=1)}?name=a.csv"])
def test_a_press_or_an_upload_needs_the_token_and_our_origin(address, path):
    with_token = urlsplit(address).path + path
    assert answer(address, with_token, "POST").status == 403
    assert answer(address, with_token, "POST", Origin="http://example.test").status == 403
    assert answer(address, f"/{path}", "POST", Origin=origin_of(address)).status == 403


def test_an_upload_past_the_limit_is_refused_unread(address):
    headers = {"Origin": origin_of(address), "Content-Length": str(MAX_UPLOAD_MB * 10**6 + 1)}
    assert answer(address, urlsplit(address).path + "upload/a", "POST", **headers).status == 413


def test_a_missing_file_or_a_busy_port_stops_the_command_with_a_message(tmp_path, capsys):
    assert main(["app", str(tmp_path / "absent.sav"), "--no-browser"]) == 2
    assert "There is no file" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--port", str(taken.getsockname()[1]), "--no-browser"]) == 2
    assert "Choose another --port" in capsys.readouterr().err
