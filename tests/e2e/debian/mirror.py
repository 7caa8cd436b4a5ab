"""Serves the folder `repository` over TLS, to one user, and lists its answers in the file `requests`."""

import base64
import functools
import http.server
import os
import ssl
import sys

EXPECTED = "Basic " + base64.b64encode(f"reader:{sys.argv[1]}".encode()).decode()


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if os.path.exists("silent"):
            self.close_connection = True
        elif self.headers["Authorization"] == EXPECTED:
            super().do_GET()
        else:
            self.send_error(401)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        with open("requests", "a") as log:
            print(int(code), self.path, file=log)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8443), functools.partial(Handler, directory="repository"))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("tls.crt", "tls.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
