"""What the disk alone takes to make a write durable."""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

PAGE, PAGES, EACH_SECOND = 4096, 1024, 200


def percentile(ordered, share):
    return ordered[min(int(len(ordered) * share), len(ordered) - 1)]


def _probe(seconds):
    """Each write is timed from when it was due, as the load's requests are. Those that are due go out together."""
    with tempfile.TemporaryFile(prefix="kindred-probe-", buffering=0) as file:
        file.write(bytes(PAGE * PAGES))
        os.fsync(file)
        began, times = time.monotonic(), []
        while len(times) < seconds * EACH_SECOND:
            time.sleep(max(began + len(times) / EACH_SECOND - time.monotonic(), 0))
            due = max(int((time.monotonic() - began) * EACH_SECOND), len(times))
            os.pwrite(file.fileno(), os.urandom(PAGE), due % PAGES * PAGE)
            os.fdatasync(file)
            ended = time.monotonic() - began
            times += [1000 * (ended - number / EACH_SECOND) for number in range(len(times), due + 1)]
    times.sort()
    return {"p50_ms": percentile(times, 0.5), "p99_ms": percentile(times, 0.99), "p999_ms": percentile(times, 0.999)}


@contextmanager
def disk_probe(seconds):
    """Writes and fsyncs pages of an allocated file in another process. Gives the future of its percentiles."""
    with ProcessPoolExecutor(1) as pool:
        yield pool.submit(_probe, seconds)
