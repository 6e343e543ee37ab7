"""Writes the figures in the README and the manual, from the files in benchmarks/results.

A page marks each place with `<!-- NAME ARGUMENT... -->` and `<!-- end -->`. NAME is a function in
`figures.py`, which gives the text between the two.
"""

import re
from pathlib import Path

import figures
from paynme_env._util.files import write_atomically

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_PLACE = re.compile(r"(<!-- (?!end )([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def up_to_date(text):
    def fill(place):
        name, *arguments = place[2].split()
        return f"{place[1]}{getattr(figures, name)(*arguments)}\n{place[3]}"

    return _PLACE.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if up_to_date(text) != text:
            write_atomically(page, up_to_date(text))
            print(f"wrote {page.relative_to(ROOT)}")
