"""Serves a mock Messages API on loopback while it runs the agent named by its arguments.

The model obeys the prompt `run <TOOL> <COMMAND>`, and says "done" once it has seen the result.
A JSON object in place of the command is the tool's whole input.
"""

import json
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8080
URL = f"http://127.0.0.1:{PORT}"


def next_call(request):
    """The tool and command that the latest prompt asks for, unless they have been tried."""
    for message in reversed(request["messages"] if request.get("tools") else []):
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else reversed(content):
            if block.get("type") == "tool_result":
                return None
            if order := re.fullmatch(r"run (\w+) (.*)", block.get("text", "").strip(), re.DOTALL):
                return order.groups()
    return None


def _input_of(text):
    return json.loads(text) if text.startswith('{"') else {"command": text}


def events_for(request):
    """One streamed message."""
    if call := next_call(request):
        block = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": call[0],
            "input": {},
        }
        usual = {"description": "watch", "timeout_ms": 1000} if call[0] == "Monitor" else {}
        given = json.dumps(usual | _input_of(call[1]))
        delta = {"type": "input_json_delta", "partial_json": given}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    return {
        "message_start": {"message": message},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        "message_stop": {},
    }


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if request.get("stream") else 404)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in events_for(request).items() if request.get("stream") else ():
            self.wfile.write(
                f"event: {name}\ndata: {json.dumps(data | {'type': name})}\n\n".encode()
            )

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[1:]))
