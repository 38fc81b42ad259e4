#!/usr/bin/env python3
"""Takes a picture of the dashboard of five nodes and a backup, after two minutes of light load.

    test/monitor/screenshot.py FILE

Before committing it, shrink it with `pngquant --force --ext .png FILE`.
"""

import random
import sys
import time
from pathlib import Path

sys.path[1:1] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("cluster", "compat")]

from browser import Browser  # noqa: E402
from harness import Cluster  # noqa: E402
from kv import Bucket  # noqa: E402
from links import link  # noqa: E402
from samples import put_roster_siblings  # noqa: E402


def play(cluster, seconds):
    """A few players are far busier than the rest."""
    buckets = [Bucket(node, "NA1_profile") for node in cluster.running()]
    dice = random.Random(1)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        bucket, player = dice.choice(buckets), 1000 + int(dice.paretovariate(0.4)) * 7919 % 90000
        read = bucket.read(f"sum{player}")
        if dice.random() < 0.3:
            bucket.put(f"sum{player}", b"x" * (200 + player % 9000), read.context)
        time.sleep(0.004)


def main(picture):
    with Cluster(5, ["--cluster", "na1"]) as cluster, Cluster(1, ["--cluster", "na2"]) as far, Browser() as browser:
        cluster.found()
        far.found()
        link(cluster, far)
        put_roster_siblings(cluster[0], "NA1_roster", "sum1234", "Mid or feed", "Zoë")
        put_roster_siblings(cluster[0], "NA1_roster", "sum4417", "Ana", "Bo", "Cy")
        browser.open(f"http://{cluster[0].http_address}/dashboard#bucket=NA1_roster&key=sum1234")
        play(cluster, 114)
        picture.write_bytes(browser.screenshot())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
