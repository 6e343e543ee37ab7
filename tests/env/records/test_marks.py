import dataclasses
import json

import pytest

from paynme_env import records, render
from paynme_env.records import Mark, Record
from support.paths import ROOT


@pytest.fixture
def record():
    (found,) = records.read(ROOT / "tests/samples/records-v1-marks.jsonl")
    return found


def test_marks_are_stored_only_if_there_are_any(record):
    assert record.marks == (Mark("undo", 0), Mark("undo", 1), Mark("saw all cards", 4))
    assert Record.from_json(record.to_json()) == record
    assert "marks" not in dataclasses.replace(record, marks=[]).to_json()


def test_a_story_tells_each_mark_in_its_place_and_as_text(record):
    story = "\n".join(
        render.story(dataclasses.replace(record, marks=[*record.marks, Mark("\x1b", 4)]))
    )
    assert "(marked here: undo)\n  you took 9D from the pile\n  (marked here: undo)\n" in story
    assert story.endswith("(marked here: saw all cards)\n  (marked here: ?)")


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([{"kind": "undo", "move": 5}], "move must be from 0 to 4"),
        ([{"kind": "undo", "move": -1}], "move must be from 0"),
        ([{"kind": 1, "move": 0}], "Expected `str`.*kind"),
        ([{"kind": "undo"}], "missing required field `move`"),
        ("undo", "Expected `array.*marks"),
    ],
)
def test_a_wrong_mark_is_named(record, marks, message):
    with pytest.raises(ValueError, match=message):
        Record.from_json(json.dumps(json.loads(record.to_json()) | {"marks": marks}))
