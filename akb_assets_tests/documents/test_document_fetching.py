import socket
import ssl
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from akb_assets.documents.fetching import FetchError, fetch
from akb_assets.documents.settings import DocumentSettings

PUBLIC, HERE = "93.184.216.34", "127.0.0.1"
FAR_OFF = datetime(2099, 1, 1)
PAGE = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"


class Network:
    """Stands in for the resolver and for the connection. Nothing leaves the process."""

    def __init__(self, names, *answers):
        self.names, self.answers, self.dialled, self.peers = names, list(answers), [], []

    def fetch(self, url, **limits):
        try:
            return fetch(
                url, DocumentSettings(**limits), resolve=self.resolve, connect=self.connect
            )
        finally:
            for peer in self.peers:
                peer.close()

    def resolve(self, host, port):
        return self.names[host]

    def connect(self, address, timeout):
        ours, theirs = socket.socketpair()
        self.dialled.append(address)
        self.peers.append(theirs)
        if answer := self.answers.pop(0):
            theirs.sendall(answer)
            theirs.shutdown(socket.SHUT_WR)
        return ours


def redirect(to):
    return f"HTTP/1.1 302 Found\r\nLocation: {to}\r\n\r\n".encode()


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 192.168.0.9 169.254.7.7 100.64.0.1 0.0.0.0 224.0.0.9 ::1 fe80::1 fd00::1 "
    "::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::1 ::10.1.2.3".split(),
)
def test_private_addresses_are_refused_at_once_and_after_a_redirect(address):
    names = {"inner.example": [PUBLIC, address], "outer.example": [PUBLIC]}
    network = Network(names, redirect("http://inner.example/"))
    for host, dialled in (("inner", []), ("outer", [(PUBLIC, 80)])):
        with pytest.raises(FetchError, match="allow_networks"):
            network.fetch(f"http://{host}.example/")
        assert network.dialled == dialled


def test_an_allowed_network_is_dialled_by_the_checked_address():
    network = Network({"wiki.example": ["10.2.0.5"]}, redirect("/next"), PAGE)
    fetched = network.fetch("http://wiki.example:81/", allow_networks=("10.2.0.0/16",))
    assert (fetched.url, fetched.body) == ("http://wiki.example:81/next", b"hi")
    assert network.dialled == [("10.2.0.5", 81)] * 2


@pytest.mark.parametrize(
    ("answers", "limits", "reason"),
    [
        ([redirect("/")] * 3, {"fetch_redirects": 2}, "redirects over 2"),
        ([redirect("file:///notes.md")], {}, "not an http"),
        ([b"HTTP/1.1 404 No\r\n\r\n"], {}, "status 404"),
        ([b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n"], {}, "larger than"),
        ([PAGE[:-1]], {}, "cut short"),
        ([b"nonsense\r\n"], {}, "does not speak HTTP"),
        ([b""], {"fetch_seconds": 0.05}, "took over"),
    ],
)
def test_limits(answers, limits, reason):
    with pytest.raises(FetchError, match=reason):
        Network({"a.example": [PUBLIC]}, *answers).fetch("http://a.example/", **limits)


class Hours(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/markdown; charset=cp1250\r\n\r\n")
        self.wfile.write("# Hours in \u0141\xf3d\u017a".encode("cp1250"))


@pytest.fixture
def secure_port(tmp_path):
    """Of a server whose certificate, in cert.pem, is its own making and names only 127.0.0.1."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), FAR_OFF)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HERE))]), False)
        .sign(key, hashes.SHA256())
    )
    (path := tmp_path / "cert.pem").write_bytes(
        certificate.public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with ThreadingHTTPServer((HERE, 0), Hours) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.history_on_disk
def test_the_owner_may_fetch_from_this_machine(akb, stored, secure_port, tmp_path, monkeypatch):
    url = f"https://{HERE}:{secure_port}/hours"
    assert "not trusted" in akb.run("docs", "add", url, exit_code=1).output
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    akb.run("docs", "add", f"{url}?token=opensesame", "--no-build")
    [held] = stored()
    assert (held["source"], held["title"]) == (url, "Hours in \u0141\xf3d\u017a")
    assert akb.files_holding("opensesame") == []


def test_a_certificate_must_name_the_host(secure_port, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    limits = DocumentSettings(allow_networks=(HERE,))
    with pytest.raises(FetchError, match="another name"):
        fetch(f"https://wiki.example:{secure_port}/", limits, resolve=lambda *_: [HERE])
