#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""idle_connections.py PORT

Scrapes the exporter on this machine beside connections that send nothing, half a request, or
requests whose replies they never read.
"""
import gzip
import http.client
import socket
import sys

PATIENCE = 10  # seconds; a server with a thread for each connection would need 30
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"


def hold(port: int, sent: bytes) -> socket.socket:
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.settimeout(PATIENCE)
    connection.connect(("127.0.0.1", port))
    connection.sendall(sent)
    return connection


def scrape(scraper: http.client.HTTPConnection) -> None:
    scraper.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
    assert b"\nnfsrdma_up " in gzip.decompress(scraper.getresponse().read())


def main() -> None:
    port = int(sys.argv[1])
    held = [hold(port, REQUEST * 300) for _ in range(2)]
    # More than the server keeps open.
    for sent in (b"", REQUEST[:20]):
        held += [hold(port, sent) for _ in range(300)]
        scraper = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        scrape(scraper)
        assert scraper.sock is not None, "the server did not keep the connection"
        scrape(scraper)


if __name__ == "__main__":
    main()
