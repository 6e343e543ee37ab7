"""Sphinx's settings. `make docs` builds the guide and the reference into docs/_build."""

import contextlib
import io
import os

from paynme_cli.main import COMMANDS, main

project = "paynme"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = project
html_show_copyright = False

myst_heading_anchors = 3  # the same anchors as GitHub's
default_role = "literal"  # `name` in a docstring is code, as in Markdown
napoleon_use_ivar = True
suppress_warnings = ["ref.python"]  # Napoleon takes a shape, as (deals, agents), for a type
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
toc_object_entries_show_parents = "hide"


def help_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return printed.getvalue()


def add_the_commands_help(app, page, source):
    if page == "commands":
        os.environ.update(COLUMNS="90", NO_COLOR="1")
        for command in COMMANDS:
            source[0] += f"\n## `paynme {command}`\n\n```text\n{help_of(command)}```\n"


def skip_tuple_fields(app, what, name, member, skip, options):
    """A named tuple gives each field a docstring that says nothing."""
    return str(member.__doc__).startswith("Alias for field number") or None


def setup(app):
    app.connect("source-read", add_the_commands_help)
    app.connect("autodoc-skip-member", skip_tuple_fields)
