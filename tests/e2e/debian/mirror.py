"""Serves the folder `repository` over TLS, to one user."""

import base64
import functools
import http.server
import ssl
import sys

EXPECTED = "Basic " + base64.b64encode(f"reader:{sys.argv[1]}".encode()).decode()


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.headers["Authorization"] == EXPECTED:
            super().do_GET()
        else:
            self.send_error(401)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8443), functools.partial(Handler, directory="repository"))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("tls.crt", "tls.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
