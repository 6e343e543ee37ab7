"""The card table in the browser. `paynme table` starts it; see docs/table.md.

`_api` says what the page may ask, `_server` puts that on HTTP, and `page/` is the page itself.

The page is plain ES modules, served as they are. It holds no rule: the server sends the scene and
the legal moves. `page/types.d.ts` has the shapes of the answers. To work on it:

- `make lint` checks it with Biome and TypeScript, and `npm run format` formats it. Both need
  Node 20 or later.
- `pytest tests/web` tests the server, and plays each game in Chromium, from `PATH` or
  `PAYNME_CHROMIUM`. With none it skips those tests and says so. In `.ci/run` they fail.
- `python tools/screenshot.py` retakes the manual's pictures.
"""

from paynme_web._server import serve

__all__ = ["serve"]
