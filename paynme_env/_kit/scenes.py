"""The table as scenes and in text, for a front end."""

from paynme_env.render import _text as table_text
from paynme_env.render._scene import FACE_DOWN, Group, Scene, View, groups_of, plain_name
from paynme_env.render._story import sentence
from paynme_env.render._text import grouped, marked

__all__ = [
    "FACE_DOWN",
    "Group",
    "Scene",
    "View",
    "grouped",
    "groups_of",
    "marked",
    "plain_name",
    "sentence",
    "table_text",
]
