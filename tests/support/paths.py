"""Where the tests find the repository's files."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS, TESTS = ROOT / "docs", ROOT / "tests"
SAMPLES = TESTS / "samples"
