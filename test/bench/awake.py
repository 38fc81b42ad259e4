"""A virtual core that halts can take milliseconds to get its host's core back, which spoils any measurement."""

import os
from contextlib import contextmanager
from multiprocessing import Process


def _spin(core, parent):
    os.sched_setaffinity(0, {core})
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    while os.getppid() == parent:
        os.sched_yield()


@contextmanager
def cores_kept_awake():
    """With loops that run only when nothing else would."""
    loops = [Process(target=_spin, args=(core, os.getpid())) for core in os.sched_getaffinity(0)]
    for loop in loops:
        loop.start()
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.join()
