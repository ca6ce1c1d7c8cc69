"""A load test: 300 students on two server processes, each a lightweight client of Bokeh's protocol."""

import asyncio
import gc
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil
from browser_driver import run_lmp_serve
from measurement import print_result
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

CLIENT_COUNT = 300
PROCESS_COUNT = 2
MOVE_COUNT = 15
TIMEOUT_SECONDS = 120
MAX_CONCURRENT_PAGE_LOADS = 6
DISTINCT_SEED_COUNT = 60
# The values that number_control.js sends for the slider of M, except the default, which a link omits.
SLIDER_STEPS = [float(f"{0.05 * 400 ** (position / 400):.3g}") for position in range(401) if position != 200]
MassChooser = Callable[[np.random.Generator], float]


def choose_slider_step(rng: np.random.Generator) -> float:
    return SLIDER_STEPS[rng.integers(len(SLIDER_STEPS))]


def choose_unique_mass(rng: np.random.Generator) -> float:
    """Return a value in the slider's range that no client has sent before, so that no cache has it."""
    return float(0.05 * 400 ** rng.random())


def iterate_models(node: Any) -> Iterator[dict]:
    """Yield every Bokeh model in the serialized document `node`."""
    if isinstance(node, dict | list):
        if isinstance(node, dict) and "attributes" in node:
            yield node
        for child in node.values() if isinstance(node, dict) else node:
            yield from iterate_models(child)


class Client:
    async def open_page(self, url: str, **attributes: str) -> Client:
        """Open a session at `url`, and select the control that has `attributes`."""
        page = await AsyncHTTPClient().fetch(url, request_timeout=TIMEOUT_SECONDS)
        token = re.findall(r'"token":"([^"]+)"', page.body.decode())[0]
        websocket_url = url.partition("?")[0].replace("http", "ws") + "ws"
        self.socket = await websocket_connect(websocket_url, subprotocols=["bokeh", token])
        self.socket.protocol.set_nodelay(True)  # as browsers do
        self.was_queued = False
        self.mass = 1.0
        self.release_count = 0
        await self.wait_for_texts("ACK")
        self.send_message("PULL-DOC-REQ", {})
        models = iterate_models(json.loads(await self.wait_for_texts('"roots"')))
        control = next(model for model in models if attributes.items() <= model["attributes"].items())
        self.control = {"id": control["id"]}
        self.send_event("document_ready", {})
        return self

    def send_message(self, message_type: str, content: dict) -> None:
        for frame in ({"msgid": "1", "msgtype": message_type}, {}, content):
            self.socket.write_message(json.dumps(frame))

    def send_event(self, name: str, values: dict) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": list(values.items())}}
        event = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}
        self.send_message("PATCH-DOC", {"events": [event]})

    def set_attribute(self, name: str, value: float) -> None:
        event = {"kind": "ModelChanged", "model": self.control, "attr": name, "new": value}
        self.send_message("PATCH-DOC", {"events": [event]})

    async def wait_for_texts(self, *texts: str) -> str:
        """Wait until `texts` have arrived, in order or in one frame, and return the last frame."""
        pending = list(texts)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while True:
                frame = await self.socket.read_message()
                if frame is None:
                    raise ConnectionError("The server closed the connection.")
                if not isinstance(frame, str):
                    continue
                self.was_queued |= "in the queue" in frame
                while pending and pending[0] in frame:
                    del pending[0]
                if not pending:
                    return frame

    async def move_slider(self, rng: np.random.Generator, choose_mass: MassChooser) -> list[float]:
        """Move and release the slider once a second. Return the latencies in ms from each scheduled time."""
        start = time.perf_counter() + rng.random()
        latencies = []
        for index in range(MOVE_COUNT):
            previous_mass = self.mass
            while self.mass == previous_mass:
                self.mass = choose_mass(rng)
            await asyncio.sleep(start + index - time.perf_counter())
            self.set_attribute("value", self.mass)
            await self.wait_for_texts(f'mass={str(self.mass).removesuffix(".0")}"', "the baseline expects")
            latencies.append(1000 * (time.perf_counter() - start - index))
            self.release_count += 1
            self.set_attribute("releases", self.release_count)
        return latencies

    async def run_comparison(self, start: float) -> float:
        """Click Compare, and return the seconds from `start` to the verdict."""
        self.send_event("button_click", {"model": self.control})
        await self.wait_for_texts("the clustering changes")
        return time.perf_counter() - start


async def open_pages(urls: list[str], **attributes: str) -> list[Client]:
    semaphore = asyncio.Semaphore(MAX_CONCURRENT_PAGE_LOADS)

    async def open_page(url: str) -> Client:
        async with semaphore:
            return await Client().open_page(url, **attributes)

    clients = await asyncio.gather(*map(open_page, urls))
    gc.collect()  # now, so that the clients do not pause while they time the server
    return clients


async def measure_slider_latency(clients: list[Client], choose_mass: MassChooser) -> str:
    rngs = np.random.default_rng().spawn(len(clients))
    moves = (client.move_slider(rng, choose_mass) for client, rng in zip(clients, rngs, strict=True))
    median, p95, maximum = np.quantile(await asyncio.gather(*moves), [0.5, 0.95, 1])
    return f"median {median:.0f} ms, 95% within {p95:.0f} ms, all within {maximum:.0f} ms"


async def measure_comparison_latency(clients: list[Client]) -> str:
    start = time.perf_counter()
    latencies = await asyncio.gather(*(client.run_comparison(start) for client in clients))
    queued_count = sum(client.was_queued for client in clients)
    return (
        f"first verdict in {min(latencies):.1f} s, last in {max(latencies):.1f} s; {queued_count} were queued"
    )


class Deployment:
    def __init__(self, url: str, workers: list[psutil.Process]) -> None:
        self.url = url
        self.workers = workers

    def get_cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)

    def get_rss_megabytes(self) -> float:
        return sum(worker.memory_info().rss for worker in self.workers) / 1e6

    def count_connections(self) -> list[int]:
        return [
            sum(connection.status == "ESTABLISHED" for connection in worker.net_connections())
            for worker in self.workers
        ]

    async def connect_clients(self, query: str, **attributes: str) -> list[Client]:
        """Connect `CLIENT_COUNT` clients, after a warm-up in which each process loads its kernels."""
        for client in await open_pages([self.url + query] * 12, **attributes):
            client.socket.close()
        await asyncio.sleep(4)
        initial_megabytes = self.get_rss_megabytes()
        initial_cpu_seconds = self.get_cpu_seconds()
        start = time.perf_counter()
        clients = await open_pages([self.url + query] * CLIENT_COUNT, **attributes)
        elapsed = time.perf_counter() - start
        cpu_ms = 1000 * (self.get_cpu_seconds() - initial_cpu_seconds) / CLIENT_COUNT
        megabytes = (self.get_rss_megabytes() - initial_megabytes) / CLIENT_COUNT
        print_result(
            f"{CLIENT_COUNT} open /{query}",
            f"{elapsed:.0f} s; {cpu_ms:.0f} ms of CPU and {megabytes:.1f} MB each; "
            f"on each process {self.count_connections()}",
        )
        return clients


@contextmanager
def start_deployment() -> Iterator[Deployment]:
    with run_lmp_serve("--processes", str(PROCESS_COUNT)) as server:
        parent = psutil.Process(server.process.pid)
        time.sleep(1)  # the server forks after it has bound the port
        yield Deployment(server.url, parent.children() or [parent])


async def benchmark_sliders(deployment: Deployment) -> None:
    clients = await deployment.connect_clients("", title="Mass M")
    for count, choose_mass, description in (
        (CLIENT_COUNT, choose_slider_step, "to random steps, from an empty cache"),
        (CLIENT_COUNT, choose_slider_step, "to random steps again"),
        (2 * CLIENT_COUNT // 3, choose_unique_mass, "with no cache hits"),
        (CLIENT_COUNT, choose_unique_mass, "with no cache hits"),
    ):
        initial_server_cpu = deployment.get_cpu_seconds()
        initial_client_cpu = time.process_time()
        latency = await measure_slider_latency(clients[:count], choose_mass)
        server_ms = 1000 * (deployment.get_cpu_seconds() - initial_server_cpu) / (count * MOVE_COUNT)
        client_ms = 1000 * (time.process_time() - initial_client_cpu) / (count * MOVE_COUNT)
        print_result(f"  {count} move a slider once a second, {description}", latency)
        print_result(
            "    CPU for a move", f"{server_ms:.1f} ms in the server, {client_ms:.1f} ms in the client"
        )


async def benchmark_shared_run(deployment: Deployment) -> None:
    clients = await deployment.connect_clients("?page=compare", label="Compare")
    initial_cpu_seconds = deployment.get_cpu_seconds()
    print_result("  all press Compare at once", await measure_comparison_latency(clients))
    print_result("  CPU in the server", f"{deployment.get_cpu_seconds() - initial_cpu_seconds:.1f} s")


async def benchmark_distinct_runs(deployment: Deployment) -> None:
    urls = [f"{deployment.url}?page=compare&fit.seed={seed}" for seed in range(1, DISTINCT_SEED_COUNT + 1)]
    comparison_clients = await open_pages(urls, label="Compare")
    slider_clients = await open_pages([deployment.url] * 5, title="Mass M")
    slider_latency, comparison_latency = await asyncio.gather(
        measure_slider_latency(slider_clients, choose_unique_mass),
        measure_comparison_latency(comparison_clients),
    )
    print_result(f"{DISTINCT_SEED_COUNT} press Compare, each with another seed", comparison_latency)
    print_result("  five more move sliders meanwhile", slider_latency)


def main(*scenarios: Any) -> None:
    for scenario in scenarios or (benchmark_sliders, benchmark_shared_run, benchmark_distinct_runs):
        with start_deployment() as deployment:
            asyncio.run(scenario(deployment))
