import json
import os
import re
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def respond(messages: list[dict[str, str]]) -> str:
    """Replace this with a call to your agent."""
    numbers = re.search(r"(\d+) plus (\d+)", messages[-1]["content"])
    return f"That is {int(numbers[1]) + int(numbers[2])}." if numbers else "I can only add numbers."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_json({"ready": True})

    def do_POST(self) -> None:
        session = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            self.send_json({"reply": respond(session["messages"])})
        except Exception:
            self.send_json({"error": traceback.format_exc()}, 500)

    def send_json(self, data: object, status: int = 200) -> None:
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
