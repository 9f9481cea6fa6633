"""Serves a mock Messages API on loopback while it runs the agent named by its arguments.

The model first plays the turns in `~/script.json`, each a list of `[tool, input]`. After that it
obeys the prompt `run <TOOL> <COMMAND>`, and says "done" once it has seen the result. A JSON object
in place of the command is the tool's whole input.
"""

import json
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8080
URL = f"http://127.0.0.1:{PORT}"
SCRIPT = "script.json"


def next_calls(request, script):
    """The script's next turn, or the call that the latest prompt asks for and has not had."""
    if not request.get("tools"):
        return []
    if script:
        return script.pop(0)
    for message in reversed(request["messages"]):
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else reversed(content):
            if block.get("type") == "tool_result":
                return []
            if order := re.fullmatch(r"run (\w+) (.*)", block.get("text", "").strip(), re.DOTALL):
                tool, text = order.groups()
                return [(tool, json.loads(text) if text.startswith('{"') else {"command": text})]
    return []


def blocks_for(calls):
    """The start and the content of each block of a message."""
    for tool, arguments in calls:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": {}}
        yield start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    if not calls:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}


def events_for(calls, model):
    """One streamed message."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": model, "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    for index, (start, delta) in enumerate(blocks_for(calls)):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request.get("stream"):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events_for(next_calls(request, self.server.script), request["model"]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    script = Path.home() / SCRIPT
    server.script = json.loads(script.read_bytes()) if script.exists() else []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[1:]))
