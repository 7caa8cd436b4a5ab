"""A proxy before the real registry, with the fault that the file `fault` names, and a token service.

Each request is a line of `requests.log`. The second port stands for a registry's storage, at another origin.
"""

import base64
import hashlib
import http.client
import json
import socket
import subprocess
import threading
import time
import uuid
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

REGISTRY, PROXY, STORAGE = 5000, 5001, 5002
LOGIN = "Basic " + base64.b64encode(b"ci:correct horse").decode()
INDEX = "application/vnd.oci.image.index.v1+json"
Answer = tuple[int, dict[str, str], bytes]
lock = threading.Lock()
state: dict[str, Any] = {}
revoked: set[str] = set()
referrers: list[tuple[str, dict[str, object]]] = []


def first(event: str) -> bool:
    mine = object()
    return state.setdefault(event, mine) is mine


def refusal(status: int, code: str, message: str) -> Answer:
    body = json.dumps({"errors": [{"code": code, "message": message}]})
    return status, {"content-type": "application/json"}, body.encode()


def token(scopes: Iterable[str]) -> str:
    def encode(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = [scope.split(":") for scope in scopes]
    access = [{"type": kind, "name": name, "actions": actions.split(",")} for kind, name, actions in parts]
    certificate = "".join(Path("server.crt").read_text().splitlines()[1:-1])
    head = {"typ": "JWT", "alg": "RS256", "x5c": [certificate]}
    claims = {"iss": "test", "aud": "registry", "exp": 2**32, "jti": str(uuid.uuid4()), "access": access}
    signed = b".".join(encode(json.dumps(part).encode()) for part in (head, claims))
    signature = subprocess.check_output(["openssl", "dgst", "-sha256", "-sign", "server.key"], input=signed)
    return (signed + b"." + encode(signature)).decode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        # A TLS greeting gets no answer, so that the client turns to plain HTTP.
        if self.connection.recv(1, socket.MSG_PEEK) != b"\x16":
            super().handle()

    def serve(self) -> None:
        with lock:
            fault = Path("fault").read_text()
            if state.get("fault") != fault:
                state.clear()
            state.update(fault=fault, count=state.get("count", 0) + 1)
            self.number = state["count"]
        self.is_upload = self.command == "PUT" and "/blobs/" in self.path
        self.is_manifest = self.command == "PUT" and "/manifests/" in self.path
        size = int(self.headers.get("Content-Length", 0))
        if fault == "cut" and self.is_upload and first(self.path.split("digest=")[1]):
            self.rfile.read(size // 2)
            self.close_connection = True
            return self.record("cut")
        if fault.startswith("limit") and size > 2**20:
            return self.refuse_early(int(fault.split(" ")[1]))
        self.body = self.rfile.read(size)
        status, headers, body = self.tokens() if self.path.startswith("/token") else self.answer(*fault.split(" "))
        self.record(status)
        self.send_response_only(status)
        for name, value in {"content-length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def record(self, status: int | str) -> None:
        with lock, open("requests.log", "a") as log:
            print(self.command, self.path, status, file=log)

    def refuse_early(self, status: int) -> None:
        """Answers by the headers alone, and closes the connection with the body unread."""
        _, headers, body = refusal(status, "DENIED", "over the quota")
        self.record(status)
        self.send_response_only(status)
        self.send_header("content-type", headers["content-type"])
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = True

    def tokens(self) -> Answer:
        asked = parse_qs(self.body.decode() or self.path.partition("?")[2])
        scopes = " ".join(asked.get("scope", [])).split()
        if "Authorization" not in self.headers and scopes == ["repository:public:pull"]:
            return 200, {}, json.dumps({"token": token(scopes)}).encode()
        if self.headers["Authorization"] != LOGIN and asked.get("refresh_token") != ["refresh me"]:
            return 401, {}, b""
        granted = token(scope for scope in scopes if ":private:" not in scope)
        return 200, {}, json.dumps({"access_token": granted}).encode()

    def forward(self) -> Answer:
        connection = http.client.HTTPConnection("127.0.0.1", REGISTRY)
        connection.request(self.command, self.path, self.body, dict(self.headers))
        response = connection.getresponse()
        headers = {name.lower(): value for name, value in response.getheaders()}
        headers.pop("transfer-encoding", None)
        return response.status, headers, response.read()

    def answer(self, fault: str, argument: str = "") -> Answer:
        """Faults on the way to the registry."""
        if self.connection.getsockname()[1] == STORAGE:
            if "Authorization" in self.headers:
                return 400, {}, b""
            self.headers["Authorization"] = LOGIN
            return self.forward()
        if fault == "down-from" and self.number >= int(argument):
            return 503, {}, b""
        if fault == "hang" and self.is_upload:
            Path("hanging").touch()
            threading.Event().wait()
        if fault == "busy" and self.command == "POST" and first("post"):
            return 503, {}, b""
        if fault == "busy" and self.is_manifest and first("manifest"):
            state["not before"] = time.monotonic() + 1
            return 429, {"retry-after": "1"}, b""
        if fault == "busy" and time.monotonic() < state.get("not before", 0):
            return 400, {}, b""
        if fault == "login" and argument in f"{self.command}{self.path}":
            return 200, {"content-type": "text/html"}, b"<!DOCTYPE html><html>Sign in</html>"
        if fault == "lost" and self.is_upload and first("lost"):
            return 404, {}, b""
        if fault == "expire" and (self.is_upload and first("blob") or self.is_manifest and first("manifest")):
            revoked.add(self.headers["Authorization"])
        if self.headers["Authorization"] in revoked:
            self.headers.replace_header("Authorization", "Bearer expired")
        if fault == "no-mount" and self.command == "POST":
            self.path = self.path.partition("?")[0]
        if fault == "rewrite" and self.is_manifest:
            self.path, self.body = self.path.rpartition("/")[0] + "/rewritten", self.body + b" "
            self.headers.replace_header("Content-Length", str(len(self.body)))
        if fault == "referrers" and "/referrers/" in self.path:
            return self.page_of_referrers()
        if fault == "bad-mount" and "mount=" in self.path:
            return int(argument), {}, b""
        if fault == "unknown-type" and self.is_manifest and argument.encode() in self.body:
            return refusal(400, "MANIFEST_INVALID", f"unknown media type: {argument}")
        if fault == "tag-is-digest" and self.command == "GET" and "/manifests/sha256-" in self.path:
            if (found := self.forward())[0] != 404:
                return found
            self.path = self.path.replace("sha256-", "sha256:")
        if fault == "overwrite" and self.is_manifest and "/sha256-" in self.path and first("overwrite"):
            return 201, {"docker-content-digest": "sha256:" + hashlib.sha256(self.body).hexdigest()}, b""
        return self.altered(fault, argument, *self.forward())

    def page_of_referrers(self) -> Answer:
        """Each page has one, and the filter is ignored."""
        path, _, query = self.path.partition("?")
        listed = [entry for key, entry in referrers if key == path]
        page = int(parse_qs(query).get("page", ["0"])[0])
        more = {"link": f'<{path}?page={page + 1}>; rel="next"'} if page + 1 < len(listed) else {}
        body = json.dumps({"schemaVersion": 2, "manifests": listed[page : page + 1]})
        return 200, {"content-type": INDEX, **more}, body.encode()

    def altered(self, fault: str, argument: str, status: int, headers: dict[str, str], body: bytes) -> Answer:
        """Faults on the way back."""
        ours, storage = f"http://{self.headers['Host']}", f"http://127.0.0.1:{STORAGE}"
        places = {"relative": "", "storage": storage, "upload-at": argument}
        if status == 202 and fault in places:
            headers["location"] = headers["location"].replace(ours, places[fault])
        if fault == "storage" and status == 200 and "/blobs/" in self.path:
            return 307, {"location": storage + self.path}, b""
        if fault == "blocked" and status == 200 and "/manifests/" in self.path and "/sha256-" not in self.path:
            return refusal(412, "PROJECTPOLICYVIOLATION", "the image is not signed")
        if fault == "no-digest":
            headers.pop("docker-content-digest", None)
        if fault == "referrers" and self.is_manifest and status == 201 and b'"subject"' in self.body:
            manifest = json.loads(self.body)
            headers["oci-subject"] = manifest["subject"]["digest"]
            entry = {"digest": headers["docker-content-digest"], "artifactType": manifest["artifactType"]}
            referrers.append((f"{self.path.split('/manifests/')[0]}/referrers/{headers['oci-subject']}", entry))
        return status, headers, body


ThreadingHTTPServer.request_queue_size = 64
threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", STORAGE), Handler).serve_forever).start()
ThreadingHTTPServer(("127.0.0.1", PROXY), Handler).serve_forever()
