"""Asking `reporter serve` for pages, on loopback."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Served:
    address: str
    pid: int

    def ask(self, path: str) -> tuple[int, float]:
        """The status, and the seconds until the last byte."""
        connection = HTTPConnection(urlsplit(self.address).netloc, timeout=300)
        started = time.perf_counter()
        try:
            connection.request("GET", path)
            answer = connection.getresponse()
            answer.read()
            return answer.status, time.perf_counter() - started
        finally:
            connection.close()

    def seconds(self, path: str) -> float:
        status, seconds = self.ask(path)
        if status != 200:
            raise SystemExit(f"{path} gave the status {status}.")
        return seconds

    def megabytes(self) -> float:
        """Now, with the processes that it has started to make PDFs."""
        total = 0
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                text = status.read_text()
                if re.search(rf"^P?Pid:\s+{self.pid}$", text, re.MULTILINE):
                    total += sum(map(int, re.findall(r"^VmRSS:\s+(\d+)", text, re.MULTILINE)))
        return total * 1024 / 1e6


@contextmanager
def serving(archive: Path) -> Iterator[Served]:
    command = [sys.executable, "-m", "reporter", "serve", "--port", "0", "--archive", str(archive)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout is not None
            yield Served(server.stdout.readline().strip(), server.pid)
        finally:
            server.terminate()


def crowd(
    server: Served, paths: Sequence[str], clients: int, seconds: float, seed: int = 0
) -> tuple[list[tuple[int, float]], float]:
    """Every answer that the clients got, each asking without a pause, and the peak memory in MB.

    A path may leave `run` and `cut` to chance.
    """
    end, peak = time.monotonic() + seconds, 0.0

    def client(seed: int) -> list[tuple[int, float]]:
        random, answers = Random(seed), []
        while time.monotonic() < end:
            answers.append(
                server.ask(random.choice(paths).format(run=random.randint(1, 5), cut=random.randint(30, 70)))
            )
        return answers

    with ThreadPoolExecutor(clients) as pool:
        asking = [pool.submit(client, seed + number) for number in range(clients)]
        while not all(each.done() for each in asking):
            peak = max(peak, server.megabytes())
            time.sleep(0.1)
    return [answer for each in asking for answer in each.result()], peak
