"""A private certificate authority and a forwarding proxy, both on loopback."""

import select
import socket
import ssl
import threading
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
SUBJECT_HASH = "3387b84d"
"""OpenSSL's hash of the authority's name, by which it finds the file in SSL_CERT_DIR."""


class Authority:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / f"{SUBJECT_HASH}.0"
        self._key = ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)
        is_authority = x509.BasicConstraints(ca=True, path_length=0)
        self.file.write_bytes(self._sign("Test CA", self._key, is_authority, signs_certificates))

    def secure(self, server, *names):
        """Make a server that has not started speak TLS, under these names."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self.folder / "server.pem"
        known_as = x509.SubjectAlternativeName(map(x509.DNSName, names))
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        path.write_bytes(self._sign(names[0], key, known_as) + key.private_bytes(PEM, *plain))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        return server

    def _sign(self, name, key, *extensions):
        now, day = datetime.now(UTC), timedelta(days=1)
        builder = (
            x509.CertificateBuilder()
            .issuer_name(x509.Name.from_rfc4514_string("CN=Test CA"))
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - day)
            .not_valid_after(now + day)
        )
        own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, own, issuer):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)


class ForwardingProxy(ThreadingHTTPServer):
    """To it, every host is this machine. `seen` holds the method and target of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.address = f"127.0.0.1:{self.server_port}"
        self.login = None
        self.seen = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if self._is_admitted():
            self.send_response(200)
            self.end_headers()
            self._relay(urlsplit(f"//{self.path}").port, b"")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self._is_admitted():
            target = urlsplit(self.path)
            del self.headers["Proxy-Authorization"]
            lines = [f"POST {target.path} HTTP/1.1", *map(": ".join, self.headers.items())]
            self._relay(target.port, "\r\n".join([*lines, "", ""]).encode() + body)

    def _is_admitted(self):
        self.server.seen.append((self.command, self.path))
        login = self.server.login
        if login and self.headers["Proxy-Authorization"] != f"Basic {b64encode(login).decode()}":
            self.send_error(407)
            return False
        return True

    def _relay(self, port, opening):
        with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
            server.sendall(opening)
            other = {server: self.connection, self.connection: server}
            while True:
                for source in select.select(list(other), [], [])[0]:
                    if not (data := source.recv(2**16)):
                        return
                    other[source].sendall(data)

    def log_message(self, *_):
        pass
