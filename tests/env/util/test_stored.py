import json
import math

import msgspec
import numpy as np
import pytest

from paynme_env._util.stored import Format


class Seat(msgspec.Struct):
    name: str
    margin: float = 0.0


class Table(msgspec.Struct, omit_defaults=True):
    seats: list[Seat]
    seed: int | None = None


TABLE = Format("a table", Table, "table")


def written(**fields):
    return json.dumps({"format": "table", "version": 1, "seats": []} | fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_whatever_python_writes_as_json_comes_back(encoding):
    table = Table([Seat("Zoë \udce9", math.inf), Seat(np.str_("b"), np.float64(0.5))], 2**70)
    assert TABLE.from_json(json.dumps(TABLE.to_dict(table)).encode(encoding), "a.json") == table


def test_unknown_fields_are_passed_over_and_optional_ones_may_be_missing():
    text = written(seats=[{"name": "a", "later": math.nan}], later={"x": 1})
    assert TABLE.from_json(text, "a.json") == Table([Seat("a")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (written(format="chair"), 'is not a table: its "format" is not "table"'),
        ('{"format": "table"}', '"version" is missing'),
        (written(version=2), "has format version 2; this paynme reads 1: upgrade it"),
        (written(seats=[{}]), "missing required field `name` - at `$.seats[0]`"),
        (written(seed="1"), "Expected `int | null`, got `str` - at `$.seed`"),
        (written(seed=1.0), "got `float` - at `$.seed`"),
        (written(seats=[{"name": 1}]), "Expected `str`, got `int` - at `$.seats[0].name`"),
        (written(seats=[{"name": "a", "margin": 10**400}]), "seats[0].margin"),
        ('{\n"a": 1,\n"b" 2}', "line 3, character 5"),
        (b'{"\xe9": 1}', "not text in UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("1" * 9000, "huge number", id="huge"),
    ],
)
def test_a_fault_gets_one_line_with_the_file_the_field_and_the_cause(text, message):
    with pytest.raises(ValueError, match=r"^a\.json [^\n]*$") as caught:
        TABLE.from_json(text, "a.json")
    assert message in str(caught.value)
