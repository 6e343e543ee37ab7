"""For the other packages: text tables, and the reading of text files."""

from paynme_env._support.lines import LineError, all_lines, numbered_lines
from paynme_env._support.options import option_values, plain_names
from paynme_env._support.tables import table_lines, text_width
from paynme_env._support.toml import read_toml

__all__ = [
    "LineError",
    "all_lines",
    "numbered_lines",
    "option_values",
    "plain_names",
    "read_toml",
    "table_lines",
    "text_width",
]
