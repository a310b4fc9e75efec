"""Alert targets on loopback: a webhook and a mail server."""

import email
import email.policy
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds, what):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return value


class Webhook:
    def __init__(self):
        self.messages, self.is_down, self.refuses = [], False, ()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                is_refused = hook.is_down or any(text in str(message) for text in hook.refuses)
                if not is_refused:
                    hook.messages.append(message)
                self.send_response(503 if is_refused else 200)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self.server.server_port}/hook-s3cr3t-token"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()

    @property
    def titles(self):
        return [message["title"] for message in self.messages]


class MailServer:
    """It has an address from the start, and listens only inside `with`."""

    def __init__(self):
        self.messages, self.port, self.gone = [], free_port(), set()
        self.url = f"mailto://127.0.0.1:{self.port}?from=ledger@example.com&to=lead@example.com"

    async def handle_DATA(self, server, session, envelope):
        if self.gone & set(envelope.rcpt_tos):
            return "550 no such user"
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def __enter__(self):
        self.controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost")
        self.controller.start()
        return self

    def __exit__(self, *error):
        self.controller.stop()
