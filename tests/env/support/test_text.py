"""Tables, and the reading of text files."""

from paynme_env._kit.text import table_lines, text_width


def test_columns_are_aligned_to_either_side_and_lines_end_without_spaces():
    rows = [("", "n", "note"), ("first", "100", ""), (" b", "", "x")]
    assert table_lines(rows, "<><") == ["         n  note", "first  100", " b          x"]


def test_wide_and_combining_characters_keep_the_columns():
    lines = table_lines([("牌牌", "1"), ("Zoe\u0308", "22")], "<>")
    assert lines == ["牌牌   1", "Zoe\u0308   22"]
    assert [text_width(line) for line in lines] == [8, 8]


def test_cells_that_look_like_numbers_stay_text():
    assert table_lines([("007", "+1.50"), ("1e3", "nan")], "<>") == ["007  +1.50", "1e3    nan"]
