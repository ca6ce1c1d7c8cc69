"""The server of `lmp serve`, on the loopback interface or on the local network."""

import errno
import os
import re
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from typing import Any

import panel as pn
import psutil
from tornado.ioloop import PeriodicCallback
from tornado.process import task_id

from lmpcore.errors import InputError

from ..pages.session import TITLE, create_app
from ..runtime.garbage_collection import GarbageCollector
from ..runtime.host_check import install_host_check
from ..runtime.job_queue import JOB_QUEUE
from ..runtime.warm_up import load_prior_kernels

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1")


def serve_app(
    port: int, classroom: bool, origins: Sequence[str], process_count: int, open_browser: bool
) -> None:
    """Serve until interrupted. `origins` are further allowed host names, such as a reverse proxy's."""
    _validate_options(origins, process_count)
    install_host_check()
    parent_pid = os.getpid()
    hosts = list(_LOOPBACK_HOSTS)
    lan_addresses = []
    if classroom:
        lan_addresses = get_lan_addresses()
        hosts += [*lan_addresses, socket.gethostname(), f"{socket.gethostname()}.local"]
    allowed_origins = [*(f"{host}:{port}" for host in hosts), *origins]
    server_options: dict[str, Any] = {
        "address": "0.0.0.0" if classroom else "127.0.0.1",
        "websocket_origin": [origin.lower() for origin in allowed_origins],
        "session_token_expiration": 86_400,  # seconds, within which a page can connect or reconnect
        "check_unused_sessions_milliseconds": 2000,
        "num_procs": process_count,
    }
    try:
        server = pn.serve(
            {"/": create_app},
            port,
            title=TITLE,
            show=False,
            start=False,
            verbose=False,
            location=False,
            **server_options,
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(
            f"Port {port} is in use. Stop the other server, or choose one with --port."
        ) from None
    if not task_id():  # every forked worker runs this code, and only the first prints
        print(f"The app is at http://localhost:{port}/ (Ctrl-C stops it).", flush=True)
        for address in lan_addresses:
            print(f"For the board: http://{address}:{port}/", flush=True)
        if classroom and not lan_addresses:
            print("This computer is on no network, so the room cannot reach it.", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[f"http://localhost:{port}/"], daemon=True).start()

    def stop_if_orphaned() -> None:
        if os.getppid() != parent_pid:
            server.io_loop.stop()

    if task_id() is not None:  # Tornado's workers would outlive a terminated parent
        PeriodicCallback(stop_if_orphaned, 500).start()
    collector = GarbageCollector(lambda: len(server.get_sessions()))
    collector.collect_garbage()
    PeriodicCallback(collector.collect_garbage, 250).start()
    # The server thread releases the GIL at every write, and waits one switch interval to reacquire it.
    sys.setswitchinterval(0.001)
    threading.Thread(target=load_prior_kernels, daemon=True).start()  # while the browser starts
    try:
        server.run_until_shutdown()
    finally:
        JOB_QUEUE.cancel_all()


def _validate_options(origins: Sequence[str], process_count: int) -> None:
    if process_count != 1 and sys.platform == "win32":
        raise InputError("Windows cannot share a port among processes. Leave out --processes, or use WSL.")
    for origin in origins:
        if not re.fullmatch(r"[^\s:/]+(:\d+)?", origin):
            raise InputError(f"--origin takes a name or name:port, such as course.example.org, not {origin}.")


def get_lan_addresses() -> list[str]:
    """Return the non-loopback IPv4 addresses of the network interfaces that are up."""
    active_interfaces = {name for name, status in psutil.net_if_stats().items() if status.isup}
    return [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active_interfaces
        and entry.family == socket.AF_INET
        and not entry.address.startswith("127.")
    ]
