"""An OpenAI-compatible server on localhost whose faults a test chooses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.scripted import Truthful

DROP, TRICKLE = object(), object()


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return 200, {"choices": [{**choice, "finish_reason": finish_reason}], "usage": usage}


def refusal(status, message="no", **details):
    return status, {"error": {"message": message, **details}}


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class MockServer:
    """`fault(body, number)` returns a status and a body, DROP, TRICKLE, or None for the script's reply."""

    def __init__(self, fault=None, script=None):
        self.fault, self.script = fault or (lambda body, number: None), script or Truthful()
        self.bodies, self.headers, self.serves, self.listing_faults = [], [], "mock", []
        self.paths, self.reply_headers = [], {"Retry-After": "0"}
        self.released, lock, mock = threading.Event(), threading.Lock(), self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                mock.headers.append(dict(self.headers))
                listing = 200, {"data": [{"id": name} for name in mock.serves.split()]}
                self.send(*(mock.listing_faults.pop() if mock.listing_faults else listing))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with lock:
                    mock.bodies.append(body)
                    mock.paths.append(self.path)
                    mock.headers.append(dict(self.headers))
                    number = len(mock.bodies)
                reply = mock.fault(body, number) or completion(mock.script(body["messages"]))
                if reply is TRICKLE:
                    with suppress(OSError):
                        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
                        while not mock.released.wait(0.05):
                            self.wfile.write(b" ")
                elif reply is not DROP:
                    self.send(*reply)

            def send(self, status, body):
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                with suppress(OSError):  # the client may have been killed
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(content)))
                    for name, value in mock.reply_headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._http = _Listener(("127.0.0.1", 0), Handler)
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.flags = ["--model", "openai/mock", "--base-url", self.url]
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def distinct(self):
        """How many different requests came. A check of the model asks old ones again."""
        return len({json.dumps(body, sort_keys=True) for body in self.bodies})

    def hang(self):
        self.released.wait(60)
        return DROP

    def close(self):
        self.released.set()
        self._http.shutdown()
        self._http.server_close()
