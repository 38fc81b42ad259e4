"""Objects that stand out."""

import gzip
import json
from urllib.parse import quote


def path_of(bucket, key):
    return f"/buckets/{quote(bucket, safe='')}/keys/{quote(key, safe='')}"


def put(node, bucket, key, value, content_type="text/plain", **headers):
    reply = node.http("PUT", path_of(bucket, key) + "?w=all", value, {"Content-Type": content_type, **headers})
    assert reply.status == 204, reply


def put_roster_siblings(node, bucket, key, *nicks):
    """One zipped roster for each nick, as writers that did not see each other leave them."""
    node.set_props(bucket, allow_mult=True)
    for number, nick in enumerate(nicks, 1):
        contact = {"jid": f"sum{number}00@chat.example", "nick": nick, "group": "Duo", "sub": "both", "ask": "none"}
        roster = {"v": 1, "log": [], "val": [contact], "mod": "mod_roster_riak", "ts": 1700000000000000 + number}
        put(node, bucket, key, gzip.compress(json.dumps(roster).encode()), "application/json",
            **{"Content-Encoding": "gzip"})
