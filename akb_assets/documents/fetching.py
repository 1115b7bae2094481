"""Fetches one URL within limits, connecting only to an address that was checked."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from string import punctuation
from urllib.parse import quote, urljoin, urlsplit

from akb_assets.documents.settings import DocumentSettings
from akb_assets.errors import BadRecordError
from akb_assets.limits import MIB

Resolver = Callable[[str, int], list[str]]
Connector = Callable[[tuple[str, int], float], socket.socket]

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": "AKB", "Accept": "text/html, text/markdown, application/pdf, */*;q=0.5"}
_NAT64 = ip_network("64:ff9b::/96")


class FetchError(BadRecordError):
    """The URL gave no document. The message does not repeat the URL, which may hold a token."""


@dataclass(frozen=True)
class Fetched:
    url: str
    """Where the redirects ended."""
    content_type: str
    charset: str | None
    body: bytes


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def addresses_of(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def fetch(
    url: str,
    limits: DocumentSettings,
    *,
    trusted: bool = False,
    permit: Callable[[str], object] = lambda _: None,
    resolve: Resolver = addresses_of,
    connect: Connector = socket.create_connection,
) -> Fetched:
    """Only the owner's own command line is `trusted`, and may reach any address.

    `permit` sees each URL, redirects too, before it is requested, and may raise FetchError.
    """
    deadline = time.monotonic() + limits.fetch_seconds
    too_slow = FetchError(f"took over {limits.fetch_seconds:g} s (documents.fetch_seconds)")
    try:
        for _ in range(limits.fetch_redirects + 1):
            host, port = _host_and_port(url)
            permit(url)
            addresses = resolve(host, port) if trusted else allowed_addresses(url, limits, resolve)
            with (
                _connected(addresses, port, deadline, connect) as line,
                _cut_off(line, deadline),
                _response(url, line) as response,
            ):
                if response.status in _REDIRECTS and (target := response.getheader("Location")):
                    url = urljoin(url, target)
                    continue
                body = _body(response, limits)
            if time.monotonic() >= deadline:
                raise too_slow
            headers = response.headers
            return Fetched(url, headers.get_content_type(), headers.get_content_charset(), body)
    except (OSError, HTTPException, ValueError) as error:
        raise (too_slow if time.monotonic() >= deadline else _explained(error)) from None
    raise FetchError(f"redirects over {limits.fetch_redirects} times (documents.fetch_redirects)")


def allowed_addresses(
    url: str, limits: DocumentSettings, resolve: Resolver = addresses_of
) -> list[str]:
    """Where the URL leads, if a remote caller may have it fetched. Opens no connection to it."""
    try:
        addresses = resolve(*_host_and_port(url))
    except (OSError, ValueError) as error:
        raise _explained(error) from None
    if not all(_is_allowed(each, limits) for each in addresses):
        raise FetchError(
            "leads to a private, loopback or link-local address; "
            "list it under documents.allow_networks to allow that"
        )
    return addresses


def _host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise FetchError("is not an http or https URL, or redirects to something that is not")
    if parts.username is not None:
        raise FetchError("holds a user name or password; download the file and add that")
    return parts.hostname, parts.port or _PORTS[parts.scheme]


def _is_allowed(text: str, limits: DocumentSettings) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in ip_network(network, strict=False) for network in limits.allow_networks):
        return True
    is_site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)


def _connected(
    addresses: list[str], port: int, deadline: float, connect: Connector
) -> socket.socket:
    for address in addresses[:-1]:
        with suppress(OSError):
            return connect((address, port), (deadline - time.monotonic()) / len(addresses))
    return connect((addresses[-1], port), deadline - time.monotonic())


@contextmanager
def _cut_off(line: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so it cannot stop a slow drip."""

    def cut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    line.settimeout(deadline - time.monotonic())
    with line.dup() as handle:
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


@contextmanager
def _response(url: str, line: socket.socket) -> Iterator[HTTPResponse]:
    parts, (host, port) = urlsplit(url), _host_and_port(url)
    connection = HTTPConnection(host, port)
    if parts.scheme == "https":
        context = ssl.create_default_context()
        connection = HTTPSConnection(host, port, context=context)
        line = context.wrap_socket(line, server_hostname=host)
    # Given a socket, the connection neither resolves the name again nor uses a proxy.
    connection.sock = line
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    with closing(connection):
        connection.request("GET", quote(target, punctuation), headers=_HEADERS)
        with connection.getresponse() as response:
            yield response


def _body(response: HTTPResponse, limits: DocumentSettings) -> bytes:
    if response.status != 200:
        raise FetchError(f"answered with HTTP status {response.status}")
    most = limits.fetch_max_mib * MIB
    if (response.length or 0) > most or len(body := response.read(most + 1)) > most:
        raise FetchError(f"is larger than {limits.fetch_max_mib} MiB (documents.fetch_max_mib)")
    if response.length:
        raise FetchError("was cut short; try again")
    return body


def _explained(error: Exception) -> FetchError:
    if isinstance(error, ssl.SSLCertVerificationError):
        fault = "is for another name" if "mismatch" in error.verify_message else "is not trusted"
        return FetchError(
            f"has a certificate that {fault}; SSL_CERT_FILE can name your own authority's"
        )
    if isinstance(error, ssl.SSLError):
        return FetchError("gave no secure connection; its server may speak only plain HTTP")
    if isinstance(error, OSError):
        return FetchError(f"cannot be reached: {error.strerror or 'the connection failed'}")
    return FetchError("is malformed, or its server does not speak HTTP")
