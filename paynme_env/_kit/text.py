"""For the other packages: text tables, and the reading of text files."""

from paynme_env._support.tables import table_lines, text_width

__all__ = ["table_lines", "text_width"]
