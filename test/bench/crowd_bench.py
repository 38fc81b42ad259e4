"""A node's memory and answers with 10,000 idle connections, a slow sender and 200 uploads of 50 MB at once."""

from crowd import besiege
from harness import Cluster
from secured import secure
from servers import MIB


def run(options):
    share = min(options.objects / 1_000_000, 1)  # So that --objects scales this section down too.
    idle, uploads = int(10_000 * share), max(int(200 * share), 2)
    for tls in (False, True):
        with Cluster(1) as cluster:
            if tls:
                secure(cluster)
            cluster.found()
            outcome = besiege(cluster[0], idle, uploads, 50_000_000)
            times = outcome.latencies
            print(f"{'TLS' if tls else 'plain'}: {outcome.idle_bytes / MIB:.0f} MiB with {idle} idle connections, "
                  f"and at most {outcome.peak_bytes / MIB:.0f} MiB of a budget of 1024; {outcome.stored} uploads "
                  f"stored and {outcome.refused} refused in {outcome.seconds:.1f} s; meanwhile a write and its "
                  f"read took {1000 * times[len(times) // 2]:.1f} ms (median) and "
                  f"{1000 * times[-1]:.0f} ms (longest)")
