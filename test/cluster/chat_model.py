"""What one player's chat data should be after some changes, in plain dicts and sets, and random plans of changes.

A change is the name of an operation of the chat API and its fields. A plan is a list of threads, each a list of changes
that one writer makes in order, through one node. Threads run at once. Those about one contact or message are chosen so
that the manual promises one outcome, which is that of making them in the order given.
"""

import itertools

# By the stanza, and whether it was sent: the direction that it moves, the states from which it does, and where to.
PRESENCE = {("subscribe", True): ("outbound", {"none"}, "pending"),
            ("subscribe", False): ("inbound", {"none"}, "pending"),
            ("subscribed", True): ("inbound", {"pending"}, "granted"),
            ("subscribed", False): ("outbound", {"pending"}, "granted"),
            ("unsubscribe", True): ("outbound", {"pending", "granted"}, "none"),
            ("unsubscribe", False): ("inbound", {"pending", "granted"}, "none"),
            ("unsubscribed", True): ("inbound", {"pending", "granted"}, "none"),
            ("unsubscribed", False): ("outbound", {"pending", "granted"}, "none")}


def new_contact():
    return {"inbound": "none", "outbound": "none", "nick": "", "note": "", "groups": set(), "only_invited": True}


class Model:
    def __init__(self):
        self.contacts, self.blocked, self.waiting, self.channel, self.archive = {}, set(), {}, {}, {}
        self.acknowledged, self.deleted = set(), set()

    def apply(self, name, fields):
        getattr(self, name)(**{key + "_" * (key in ("from", "with", "id")): value for key, value in fields.items()})

    def add_contact(self, jid, **edit):
        self.contacts.setdefault(jid, new_contact())
        self.edit_contact(jid, **edit)

    def edit_contact(self, jid, add_groups=(), remove_groups=(), **texts):
        if contact := self.contacts.get(jid):
            contact.update(texts, groups=contact["groups"] - {*remove_groups} | {*add_groups}, only_invited=False)

    def remove_contact(self, jid):
        self.contacts.pop(jid, None)

    def record_presence(self, jid, direction, presence):
        side, before, after = PRESENCE[presence, direction == "sent"]
        contact = self.contacts.get(jid, new_contact())
        if contact[side] not in before:
            return
        self.contacts[jid] = contact
        contact[side] = after
        contact["only_invited"] &= side == "inbound" and after != "granted"
        if contact["only_invited"] and after == "none":
            del self.contacts[jid]

    def block(self, jid):
        self.blocked.add(jid)

    def unblock(self, jid):
        self.blocked.discard(jid)

    def append_offline(self, id_, from_, stanza):
        if id_ not in self.acknowledged:
            self.waiting[id_] = stanza

    def acknowledge_offline(self, ids):
        self.acknowledged.update(ids)
        self.waiting = {key: stanza for key, stanza in self.waiting.items() if key not in ids}

    def post_message(self, id_, author, text):
        if id_ not in self.deleted:
            self.channel.setdefault(id_, text)

    def edit_message(self, id_, text):
        if id_ in self.channel:
            self.channel[id_] = text

    def remove_message(self, id_):
        self.deleted.add(id_)
        self.channel.pop(id_, None)

    def archive_message(self, id_, with_, stanza):
        self.archive[id_] = stanza

    def state(self):
        """In the words of the API."""
        def word(contact, state, words):
            return words[(contact["outbound"] == state) + 2 * (contact["inbound"] == state)]

        return {"contacts": {jid: (word(contact, "granted", ["none", "to", "from", "both"]),
                                   word(contact, "pending", ["none", "out", "in", "both"]),
                                   contact["nick"], contact["note"], sorted(contact["groups"]))
                             for jid, contact in self.contacts.items()},
                "blocked": sorted(self.blocked), "waiting": self.waiting, "channel": sorted(self.channel.items()),
                "archive": sorted(self.archive.items()), "archived": len(self.archive)}


class Planner:
    def __init__(self, random, model, first_message_id):
        self.random, self.model = random, model
        self.numbers, self.message_ids = itertools.count(), map(str, itertools.count(first_message_id))

    def plan(self):
        """The threads of one round. The model must have had those of the rounds before."""
        threads = [*self.for_mailbox(), *self.for_channel(), *self.for_archive()]
        for number in range(7):
            threads += self.for_contact(f"c{number}@x")
        for number in range(3):
            threads.append([(self.random.choice(["block", "unblock"]), {"jid": f"b{number}@x"})
                            for _ in range(self.random.randint(1, 2))])
        return threads

    def word(self):
        return f"w{next(self.numbers)}"

    def some(self, items):
        return self.random.sample(sorted(items), min(len(items), 2))

    def presence(self, jid, side=None):
        presence, sent = self.random.choice([key for key, move in PRESENCE.items() if side in (None, move[0])]
                                            + [("subscribe", sent) for sent in (True, False) if side is None])
        return "record_presence", {"jid": jid, "direction": "sent" if sent else "received", "presence": presence}

    def for_contact(self, jid):
        contact, choice = self.model.contacts.get(jid), self.random.random()
        edits = [("edit_contact", {"jid": jid, **fields})
                 for fields in ({"nick": self.word()}, {"note": self.word()}, {"add_groups": [self.word()]},
                                {"add_groups": [self.word()]})]
        if not contact or contact["only_invited"] or choice < 0.25:  # One writer, and any changes.
            changes = [*edits[:2], ("add_contact", {"jid": jid, "nick": self.word()}), ("remove_contact", {"jid": jid}),
                       *(self.presence(jid) for _ in range(6))]
            return [self.random.choices(changes, k=4)]
        if choice < 0.45:  # A removal beats the edits that it races with.
            return [[change] for change in (*self.random.sample(edits, 2), ("remove_contact", {"jid": jid}))]
        # Changes to different fields, groups and directions all hold.
        edits += [("edit_contact", {"jid": jid, "remove_groups": [group]}) for group in self.some(contact["groups"])]
        return [[change] for change in (*self.random.sample(edits, 3), self.presence(jid, "inbound"),
                                        self.presence(jid, "outbound"))]

    def for_mailbox(self):
        def append(key):
            return "append_offline", {"id": key, "from": "a@x", "stanza": f"<m>{key}</m>"}

        twice = append(self.word())
        threads = [[twice], [twice], [append(self.word()), append(self.word())]]
        for key in self.some(self.model.waiting):  # An acknowledgement beats a late repeat.
            threads += [[append(key)], [("acknowledge_offline", {"ids": [key]})]]
        return threads + [[append(key)] for key in self.some(self.model.acknowledged)]

    def for_channel(self):
        posts = [("post_message", {"id": next(self.message_ids), "author": "a", "text": self.word()}) for _ in range(3)]
        threads = [[posts[0]], posts]
        for key, also_deleted in zip(self.some(self.model.channel), (True, False)):  # A delete beats an edit.
            threads.append([("edit_message", {"id": key, "text": self.word()})])
            threads += [[("remove_message", {"id": key})]] if also_deleted else []
        return threads

    def for_archive(self):
        appends = [("archive_message", {"id": key, "with": "a@x", "stanza": f"<m>{key}</m>"})
                   for key in (self.word(), self.word(), self.word(), *self.some(self.model.archive))]
        return [[appends[0]], *([append] for append in appends)]
