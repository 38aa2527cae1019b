"""On PYTHONPATH, this refuses every Python process the network, and logs each attempt."""

import os
import socket
import sys
from pathlib import Path


def refuse(event, arguments):
    connects = (
        event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX
    )
    if connects or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        with Path(os.environ["NETWORK_LOG"]).open("a") as log:
            print(sys.argv, event, arguments, file=log)
        raise OSError("this test is offline")


sys.addaudithook(refuse)
