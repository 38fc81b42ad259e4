"""An outside service on loopback, and the calls that send it jobs."""

import json
import socket
import ssl
import threading
import time
from collections import Counter, namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import wait_until

Arrival = namedtuple("Arrival", "time path headers body id port")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if len(body) < int(self.headers["Content-Length"]):
            return  # The sender was killed.
        arrival = Arrival(time.monotonic(), self.path, self.headers, body, self.headers["Webhook-Id"],
                          self.client_address[1])
        receiver.arrivals.append(arrival)
        answer = receiver.react(arrival)
        if isinstance(answer, bytes):
            self.close_connection = True
            return self.wfile.write(answer)
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if status == 200:
            receiver.successes.append(arrival)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": "0"}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def handle_error(self, *_):
        pass  # Senders hang up and are killed.


class Receiver:
    """`react(arrival)` gives a status, a status and headers, or bytes to send before closing the connection."""

    def __init__(self, react=lambda _: 200, certificate=None, host="127.0.0.1", port=0):
        self.react = react
        self.arrivals = []
        self.successes = []
        self.server = _Server((host, port), _Handler)
        self.server.receiver = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.server.socket = context.wrap_socket(self.server.socket, True, do_handshake_on_connect=False)
        self.url = f"{'https' if certificate else 'http'}://{host}:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def delivered(self):
        """How often each id was answered with 200."""
        return Counter(arrival.id for arrival in list(self.successes))

    def wait_for(self, ids):
        wait_until(lambda: set(ids) <= set(self.delivered()), f"{len(ids)} jobs have been delivered")


def offer(node, destination, payload=b"x", source="s", headers=None):
    return node.http("POST", f"/deliveries/{destination}?source={source}", payload, headers)


def submit(*arguments, **options):
    """Gives the job's id."""
    reply = offer(*arguments, **options)
    assert reply.status == 202, reply
    return json.loads(reply.body)["id"]


def figures(node, destination):
    return json.loads(node.http("GET", f"/admin/deliveries/{destination}").body)


def job_in_state(node, destination, job, state):
    """Waits for that state, and gives the job's history."""
    def history():
        shown = json.loads(node.http("GET", f"/admin/deliveries/{destination}/jobs/{job}").body)
        return shown["state"] == state and shown["history"]

    return wait_until(history, f"job {job} is {state}")
