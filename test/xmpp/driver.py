"""The test client itself, whose failure would otherwise pass for a chat server's."""

import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from chat_case import ChatCase
from harness import PATIENCE
from players import Refused

REFUSAL = (b"<stream:stream xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams' version='1.0'>"
           b"<stream:error><internal-server-error xmlns='urn:ietf:params:xml:ns:xmpp-streams'/></stream:error>")


class Driver(ChatCase):
    def test_a_stream_may_end_long_after_its_error(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE)
        server = SimpleNamespace(port=listener.getsockname()[1], domain="chat.example")
        pool = self.enterContext(ThreadPoolExecutor(1))

        def refuse_login():
            login = pool.submit(self.log_in, "ann", server)
            connection = self.enterContext(listener.accept()[0])
            connection.settimeout(PATIENCE)
            connection.recv(4096)
            connection.sendall(REFUSAL)
            self.assertRaisesRegex(Refused, "internal-server-error", login.result)
            return connection

        first = refuse_login()
        refuse_login()  # Commands are taken in order, so the first connection has been told to close by now.
        first.sendall(b"</stream:stream>")
        refuse_login()
