"""A stand-in for an OpenAI-compatible server, on this machine's loopback address."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"


def legal_moves(prompt):
    return prompt.rpartition("legal moves:\n")[2].splitlines()


def last_legal(prompt):
    """It goes out when it can, since those moves have the highest ids."""
    moves = legal_moves(prompt)
    return f"Let me think.\n**{'draw stock' if 'draw stock' in moves else moves[-1]}**"


@contextlib.contextmanager
def serving(monkeypatch):
    """Yields the server. Its `reply(prompt)` gives an answer, or a status and an error's body.

    In place of the error's body, bytes are sent as the whole reply.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"authorization": self.headers["Authorization"]})
            reply = server.reply(request["messages"][0]["content"])
            if isinstance(reply, str):
                usage = {"prompt_tokens": 11, "completion_tokens": 3}
                status, body = 200, {"choices": [{"message": {"content": reply}}], "usage": usage}
            elif isinstance(reply[1], bytes):
                status, body = reply
            else:
                status, body = reply[0], {"error": reply[1]}
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *message):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = [], last_legal
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
