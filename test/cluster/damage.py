"""Ways to harm the files of a node, and to see what became of its keys."""

import random
import re

import wire
from kv import Bucket


def noise(count, size=1024, prefix="key"):
    """Values that no compression changes, so that each can be found in the files."""
    return {f"{prefix}{number}": random.randbytes(size) for number in range(count)}


def files_of(node, pattern, folder="shard-*"):
    """Those that are not empty, largest first."""
    found = [path for path in node.data_dir.glob(f"{folder}/{pattern}") if path.is_file() and used_size(path)]
    return sorted(found, key=used_size, reverse=True)


def used_size(path):
    """Without the zeros in which a file that was allocated ahead ends."""
    return len(path.read_bytes().rstrip(b"\0"))


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def flip_bit(path, offset=None):
    """By default at a random used offset. Gives words for where, so that a failure can be repeated."""
    offset = random.randrange(used_size(path)) if offset is None else offset
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ 1 << random.randrange(8)]))
    return f"{path.parent.name}/{path.name} at {offset} of {used_size(path)}"


def flip_bit_in_value(node, value, pattern="*"):
    """Wherever a store's files hold it; but a small value, which its row holds too, in only one of those places."""
    places = [(path, found.start() + len(value) // 2) for path in files_of(node, pattern)
              for found in re.finditer(re.escape(value), path.read_bytes())]
    assert places, f"no file of {node.name} holds the value"
    return [flip_bit(*place) for place in (places if len(value) > 256 else [random.choice(places)])]


def unreadable(node, data, **options):
    """The error for each key that gives one. Every other key must hold exactly its value."""
    errors = {}
    with Bucket(node) as bucket:
        for key, value in data.items():
            try:
                found = bucket.values(key, **options)
            except wire.ServerError as error:
                errors[key] = error.text
            else:
                assert found == [value], f"{key} is {'wrong' if found else 'not found'} on {node.name}"
    return errors
