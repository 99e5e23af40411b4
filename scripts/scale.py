"""Time and memory of `tocad run` at two sizes, against a server that answers at once.

Usage, on Linux or macOS: python -m scripts.scale [FEW_ROWS MANY_ROWS [ANOTHER_CHECKOUT]]
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_REPLY = json.dumps({"choices": [{"message": {"content": '"x"'}, "finish_reason": "stop"}], "data": []}).encode()


class Instant(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(_REPLY)))
        self.end_headers()
        self.wfile.write(_REPLY)

    do_GET = do_POST

    def log_message(self, *_: object) -> None:
        pass


def measure(rows: int, port: int, source: str) -> float:
    """The run's CPU seconds, without the server's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "words.txt").write_text("\n".join(f"word{number}" for number in range(rows // 3)))
        command = [sys.executable, "-m", "tocad", "run", "--program", "fs4", "--data", f"{folder}/words.txt"]
        command += ["--model", "openai/instant", "--base-url", f"http://127.0.0.1:{port}/v1", "--out", f"{folder}/run"]
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, env={**os.environ, "TOCAD_CACHE": folder}, cwd=source
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the run failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{rows:,} rows: {time.perf_counter() - started:.0f} s, {cpu:.1f} s of CPU, peak memory {peak / 1e6:.0f} MB")
    return cpu


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Instant)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    few, many = map(int, sys.argv[1:3] or (3_000, 30_000))
    for checkout in (".", *sys.argv[3:]):
        less, more = (measure(count, server.server_port, checkout) for count in (few, many))
        print(f"{checkout}: {1000 * (more - less) / (many - few):.1f} ms of CPU per row")
