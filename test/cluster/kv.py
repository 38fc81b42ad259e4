"""Keys of one bucket, over one protobuf connection to a node."""

from collections import namedtuple

import wire

Read = namedtuple("Read", "values context")


class Bucket:
    def __init__(self, node, name="b"):
        self.pb = wire.Pb(node.pb_port, node.host)
        self.name = name

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pb.close()

    def read(self, key, **options):
        reply = self.pb.call("get", bucket=self.name, key=key, deletedvclock=True, **options)
        live = sorted(content["value"] for content in reply.get("content", []) if not content.get("deleted"))
        return Read(live, reply.get("vclock"))

    def values(self, key, **options):
        return self.read(key, **options).values

    def put(self, key, value, context=None, **options):
        self.pb.call("put", bucket=self.name, key=key, content={"value": value}, vclock=context, **options)

    def replace(self, key, value, **options):
        self.put(key, value, self.read(key).context, **options)

    def delete(self, key, context=None, **options):
        self.pb.call("delete", bucket=self.name, key=key, vclock=context, **options)

    def keys(self):
        return sorted(key.decode() for frame in self.pb.stream("list_keys", bucket=self.name)
                      for key in frame.get("keys", []))


def sample(count, prefix="key", size=0):
    """Values by key. Each names its key, and is padded to `size`."""
    return {f"{prefix}{number}": f"value of {prefix}{number}".encode().ljust(size, b".") for number in range(count)}


def store(node, data, bucket="b", **options):
    with Bucket(node, bucket) as connection:
        for key, value in data.items():
            connection.put(key, value, **options)


def erase(node, keys, bucket="b", **options):
    with Bucket(node, bucket) as connection:
        for key in keys:
            connection.delete(key, **options)


def attempt(action, *arguments):
    """Gives the server's refusal, if there is one."""
    try:
        action(*arguments)
    except wire.ServerError as error:
        return error.text


def differences(node, data, bucket="b", **options):
    """What is read for each key that does not hold exactly its value in `data`, where None means not found."""
    with Bucket(node, bucket) as connection:
        found = {key: connection.values(key, **options) for key in data}
    return {key: values for key, values in found.items() if values != ([] if data[key] is None else [data[key]])}


def total(node, figure):
    """A figure or counter, summed over the members that are up."""
    return sum(entry[figure] if figure in entry else entry["counters"][figure] for entry in node.status()["nodes"])
