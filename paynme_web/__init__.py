"""The card table in the browser. `paynme table` starts it; see docs/table.md.

`_api` says what the page may ask, `_server` puts that on HTTP, and `page/` is the page itself.
"""

from paynme_web._server import serve

__all__ = ["serve"]
