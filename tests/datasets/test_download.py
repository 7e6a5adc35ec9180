"""Downloads against a mock server on the loopback interface."""

import threading
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from lexcli.datasets import catalog, download

CONTENT = bytes(range(100))


class ScriptedHandler(BaseHTTPRequestHandler):
    """Each request consumes one (status, body size) response of `server.responses`."""

    def do_GET(self):
        self.server.requests.append(self.headers)
        status, size = self.server.responses.pop(0)
        offset = int(self.headers["Range"][len("bytes=") : -1]) if status == 206 else 0
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT) - offset))
        self.end_headers()
        self.wfile.write(CONTENT[offset : offset + size])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0))
    with HTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}/file"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "responses, expected_offsets",
    [
        ([(200, 30), (206, 30), (206, 30), (206, 10)], [0, 30, 60, 90]),
        ([(200, 30), (200, 100)], [0, 30]),
        ([(503, 0), (200, 30), (503, 0), (206, 70)], [0, 0, 30, 30]),
    ],
)
def test_download_resumes_after_dropped_connection(server, write_file, responses, expected_offsets):
    server.responses = list(responses)
    path = write_file(b"")
    download.download_file(server.url, path, "file")
    assert path.read_bytes() == CONTENT
    expected_ranges = [f"bytes={offset}-" if offset else None for offset in expected_offsets]
    assert [headers["Range"] for headers in server.requests] == expected_ranges
    assert all(headers["User-Agent"].startswith("lexcli/") for headers in server.requests)


@pytest.mark.parametrize("response, request_count", [((404, 0), 1), ((200, 30), 3)])
def test_download_stops_retrying_without_progress(server, write_file, response, request_count):
    server.responses = [response] * 9
    with pytest.raises(HTTPException):
        download.download_file(server.url, write_file(b""), "file")
    assert len(server.requests) == request_count


@pytest.mark.parametrize("name", ["moe-fasttext", "moe-dlce"])
def test_vectors_without_checksum_resolve_by_name(server, name, tmp_path, monkeypatch, run_cli):
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path))
    monkeypatch.delenv("LEXCLI_DATA", raising=False)
    entry = catalog.get_dataset_entry(name)
    files = (replace(entry.files[0], url=server.url),)
    monkeypatch.setitem(catalog.load_catalog(), name, replace(entry, files=files))
    server.responses = [(200, 100)]
    assert run_cli("data", "fetch", name).status == 0
    assert catalog.resolve_data_path(name).read_bytes() == CONTENT
