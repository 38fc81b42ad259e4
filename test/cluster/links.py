"""Links between clusters."""

from harness import PATIENCE, wait_until


def link(source, destination, *flags, name="backup"):
    source[0].cli("replication", "add", name, destination[0].peer_address, *flags)


def link_status(cluster, name="backup"):
    return next(entry for entry in cluster.running()[0].status()["replication"] if entry["name"] == name)


def wait_until_sent(cluster, name="backup", patience=PATIENCE):
    def sent(status):
        return status["connected"] and status["pending"] == 0

    wait_until(lambda: sent(link_status(cluster, name)), f"link {name} has sent everything", patience)


def sync(cluster, name="backup", **options):
    return cluster.running()[0].cli_json("replication", "sync", name, "--wait", **options)
