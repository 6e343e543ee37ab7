"""`paynme table`: the card table in the browser."""

import argparse
import os
from pathlib import Path

from paynme_env._registry import rules_from_file
from paynme_env._util.imports import require
from paynme_env._util.text import printable

_MATCHES = Path("paynme-matches")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A trained agent is offered for the tables that it can play. To resume against an agent "
        "that is not built in, name it again. The page opens files of up to 64 MB, and keeps a "
        "copy in opened/ in the folder of matches. --open takes any size, and never changes the "
        "file. A damaged line is listed with its fault. A double click or a second tab plays "
        "nothing twice. If the server stops, the page goes on once it is back on the same port. "
        "One table at a time can use a folder. The server writes only there, and reads only that "
        "and what you name here. It refuses requests that lack the address's secret, for another "
        "host, or from another site's page. The secret is kept in .secret in the folder of "
        "matches: delete that for a new one. The browser is opened by way of .open.html there. "
        "No request or record makes it import code or load weights. During play the browser never "
        "gets the seed. The page fetches nothing from outside and needs no Node. It is tested in "
        "Chromium only."
    )
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help="agents to offer beside the built-in ones, such as run folders",
    )
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: 8313, or any free one if that is taken"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--matches",
        type=Path,
        default=_MATCHES,
        metavar="FOLDER",
        help=f"where the matches are kept (default: {_MATCHES})",
    )
    for flag, use in {
        "--rules": "a TOML file of a table's own rules, to offer beside the games",
        "--open": "a file of records, to offer for replay",
    }.items():
        help = f"{use}; may be repeated"
        parser.add_argument(flag, type=Path, action="append", default=[], metavar="FILE", help=help)


def run(arguments: argparse.Namespace) -> None:
    require("starlette", "web")
    require("uvicorn", "web")
    from paynme_web import serve

    def listening(address: str) -> None:
        print(f"The table is at {address}")
        print(printable(f"Matches are kept in {arguments.matches}. Ctrl-C stops it."), flush=True)

    names = [path.name for path in arguments.rules]
    titles = {path: path.name if names.count(path.name) == 1 else path for path in arguments.rules}
    try:
        serve(
            arguments.matches,
            port=arguments.port,
            agents=arguments.agents,
            rules={printable(str(title)): rules_from_file(path) for path, title in titles.items()},
            records=arguments.open,
            listening=listening,
            browser=not arguments.no_browser,
        )
    except KeyboardInterrupt:
        os._exit(0)  # every move is saved, and Python would wait for a thread that is compiling
