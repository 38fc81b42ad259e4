"""What status says is wrong."""

from harness import wait_until


def wait_for_note(node, words):
    wait_until(lambda: words in " ".join(node.status()["notes"]), f"the status of {node.name} says {words!r}")
