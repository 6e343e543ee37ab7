"""Tables, and the reading of text files."""

import os

import pytest

from paynme_env._util.text import LineError, numbered_lines, read_toml, table_lines, text_width

every_way_to_save = pytest.mark.parametrize("mark", ["", "\ufeff"])


def test_columns_are_aligned_to_either_side_and_lines_end_without_spaces():
    rows = [("", "n", "note"), ("first", "100", ""), (" b", "", "x")]
    assert table_lines(rows, "<><") == ["         n  note", "first  100", " b          x"]


def test_wide_and_combining_characters_keep_the_columns():
    lines = table_lines([("牌牌", "1"), ("Zoe\u0308", "22")], "<>")
    assert lines == ["牌牌   1", "Zoe\u0308   22"]
    assert [text_width(line) for line in lines] == [8, 8]


def test_cells_that_look_like_numbers_stay_text():
    assert table_lines([("007", "+1.50"), ("1e3", "nan")], "<>") == ["007  +1.50", "1e3    nan"]


@every_way_to_save
def test_a_pipe_gives_its_lines_before_it_ends(mark):
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as sink:
        lines = numbered_lines(source, "a pipe", 100)
        sink.write(f"{mark}7♥ 8♥\r\n".encode())
        assert next(lines) == (1, "7♥ 8♥")
        sink.write(b"\r\nJK")
        sink.close()
        assert list(lines) == [(3, "JK")]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_bytes_that_are_not_text_are_refused_at_their_line(mark, tmp_path):
    (tmp_path / "hands").write_bytes(mark + b"7H\n\xe9\n")
    with (tmp_path / "hands").open("rb") as file, pytest.raises(LineError, match="line 2"):
        list(numbered_lines(file, "hands", 100))


@every_way_to_save
def test_toml_is_read_however_it_was_saved(mark, tmp_path):
    (tmp_path / "a.toml").write_bytes(f'{mark}[Table]\rName = "Zoë"\r\n'.encode())
    assert read_toml(tmp_path / "a.toml", "names") == {"Table": {"Name": "Zoë"}}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"a = " + b"[" * 100_000, "nested", id="deep"),
        pytest.param(b"#" * 2**21, "too large", id="large"),
        (b'a = "\xe9"', "not text in UTF-8"),
        ("a = 1".encode("utf-16"), "not text in UTF-8.*UTF-16"),
    ],
)
def test_what_is_no_toml_is_refused(data, cause, tmp_path):
    (tmp_path / "a.toml").write_bytes(data)
    with pytest.raises(ValueError, match=rf"a\.toml .*{cause}"):
        read_toml(tmp_path / "a.toml", "names")
