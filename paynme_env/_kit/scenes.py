"""The table in text, for a front end."""

from paynme_env.render import _text as table_text
from paynme_env.render._scene import View, groups_of
from paynme_env.render._story import sentence
from paynme_env.render._text import grouped, marked

__all__ = ["View", "grouped", "groups_of", "marked", "sentence", "table_text"]
