import sys

import pytest

from lexcli.errors import InputError
from lexcli.io.line_reader import open_input

TEXT = "She didn’t go.\nThe café shut.\nplain\n"


def read_lines(path):
    """Return each line, or None where it is reported as undecodable."""
    with open_input(path) as reader:
        return [None if reader.find_decoding_error(line) else line for _, line in reader]


@pytest.mark.parametrize("stray", [b"\xe9", b"\x81", b"\xff", b"\x92"])
@pytest.mark.parametrize("text", [TEXT, "é\nab\n"])
def test_stray_byte_does_not_corrupt_utf8(write_file, text, stray):
    content = text.encode()
    for index in range(len(content)):
        lines = read_lines(write_file(content[:index] + stray + content[index:]))
        expected = text.splitlines()
        expected[content.count(b"\n", 0, index)] = None
        if (content[max(0, index - 1) : index + 1]).isascii():
            assert lines == expected
        else:
            assert all(line in (None, expected[i]) for i, line in enumerate(lines) if expected[i])
            assert len(lines) == len(expected)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-8-sig"])
@pytest.mark.parametrize(
    "text", [TEXT, "café\n", "rôle\tpart\n", "“At the café…” she said—“no.”\n"]
)
def test_documented_encodings_are_detected(write_file, text, encoding):
    assert read_lines(write_file(text.encode(encoding))) == text.splitlines()


def test_utf8_long_after_a_stray_byte_is_reported(run_cli, write_file):
    path = write_file(b"r\xe9sum\xe9\n" + b"\n" * 300_000 + "didn’t\n".encode())
    result = run_cli("wsd", "-i", path)
    assert result.status == 1
    assert ":300002: " in result.err
    assert "--encoding" in result.err


def test_closed_standard_input_is_an_input_error(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(InputError, match="standard input is closed"), open_input(None):
        pass
