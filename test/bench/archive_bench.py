"""Pages of a message archive with their totals, at --objects messages against 1,000. Each ratio should be under 1.5."""

from harness import Cluster

PATIENCE = 7200
PAGES = {"latest": "the latest 50", "filtered": "the latest 50 with one party",
         "last_two": "the last two with one party", "after_id": "50 after an id", "from_time": "50 from a time"}


def run(options):
    with Cluster(3, ["--sync", "interval"]) as cluster:
        cluster.found()
        cluster[0].cli("type", "create", "mam", '{"props":{"placement_prefix":8,"document_kind":"archive"}}')
        figures = cluster[0].cli_json("bench", "archive", "--type", "mam", "--messages", options.objects,
                                      timeout=PATIENCE)
        for name, page in PAGES.items():
            print(f"{page:>30}: p50 {figures[f'{name}_large']['p50_ms']:.2f} ms against "
                  f"{figures[f'{name}_small']['p50_ms']:.2f} ms, ratio {figures[f'{name}_ratio']:.2f}")
