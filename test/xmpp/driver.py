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
    """Each test ends with a login, to show that the client is still there."""

    def setUp(self):
        self.listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.listener.settimeout(PATIENCE)

    def begin_login(self):
        """Gives the login's future, and the server's end of its connection, on which the stream's header waits."""
        server = SimpleNamespace(port=self.listener.getsockname()[1], domain="chat.example")
        login = self.enterContext(ThreadPoolExecutor(1)).submit(self.log_in, "ann", server)
        connection = self.enterContext(self.listener.accept()[0])
        connection.settimeout(PATIENCE)
        connection.recv(1, socket.MSG_PEEK)
        return login, connection

    def refuse_login(self):
        login, connection = self.begin_login()
        connection.sendall(REFUSAL)
        self.assertRaisesRegex(Refused, "internal-server-error", login.result)
        return connection

    def test_a_stream_may_end_long_after_its_error_and_be_followed_by_more(self):
        first = self.refuse_login()
        for late in b"</stream:stream>", b" ":
            self.refuse_login()  # Events are taken in order, so all before this login has been dealt with.
            first.sendall(late)
        self.refuse_login()

    def test_a_connection_may_be_reset_before_its_stream_opens(self):
        login, connection = self.begin_login()
        connection.close()  # With bytes unread, this is a reset.
        self.assertRaisesRegex(Refused, "ECONNRESET", login.result)
        self.refuse_login()
