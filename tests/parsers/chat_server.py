"""An OpenAI-compatible endpoint on this machine, whose answers a test decides."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def chain(request):
    """Links each unit that the prompt asks about to the one before."""
    question = request["messages"][-1]["content"].rpartition("New units:")[2]
    numbers = map(int, re.findall(r"^(\d+) <", question, re.MULTILINE))
    links = [{"head": i - 1, "dependent": i, "relation": "comment"} for i in numbers if i]
    return json.dumps({"links": links})


class ChatServer(ThreadingHTTPServer):
    """`reply(request)` gives a text, or (status, body) for any other response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.requests, self.keys = chain, [], set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        reply = self.server.reply(request)
        status, body = completion(reply) if isinstance(reply, str) else reply
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
