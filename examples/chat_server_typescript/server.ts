// A chat server that keeps everything in Kindred, on types generated from its OpenAPI description. See docs/chat-api.md.
//
//   node dist/server.js KINDRED_HOST:PORT PORT
//
// Connect with `nc localhost PORT` and type a name. Then: invite NAME, accept NAME, block NAME, say NAME TEXT, log NAME.
// It asks for no password, so it listens only on this machine.
import { randomUUID } from "node:crypto";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import createClient from "openapi-fetch";
import type { paths } from "./kindred.js";

const [node = "localhost:8098", port = "5222"] = process.argv.slice(2);
const kindred = createClient<paths>({ baseUrl: `http://${node}` });
const online = new Map<string, Socket>();

async function must<Reply>(call: Promise<{ data?: Reply; error?: { detail: string } }>): Promise<Reply> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

function jid(name: string): string {
  if (!/^[a-z0-9]+$/.test(name)) throw new Error("a name is lower-case letters and digits");
  return `${name}@chat.example`;
}

const at = (bucket: string, player: string) => ({ path: { bucket, player } });

async function logIn(socket: Socket, name: string): Promise<void> {
  jid(name);
  const query = { rosters: "rosters", privacy: "privacy", offline: "offline" };
  const login = await must(kindred.GET("/chat/login/{player}", { params: { path: { player: name }, query } }));
  online.set(name, socket);
  for (const contact of login.roster.contacts) socket.write(`contact ${contact.jid} ${contact.sub}/${contact.ask}\n`);
  for (const message of login.messages) socket.write(`${message.stanza}\n`);
  // Only after delivery, so that a crash repeats a message and loses none.
  const body = { ids: login.messages.map((message) => message.id) };
  if (body.ids.length === 0) return;
  await must(kindred.POST("/chat/offline/{bucket}/{player}/ack", { params: at("offline", name), body }));
}

async function say(name: string, other: string, stanza: string): Promise<void> {
  const message = { id: randomUUID(), stanza };
  for (const [player, party] of [[name, other], [other, name]] as const) {
    const body = { ...message, with: jid(party) };
    await must(kindred.POST("/chat/archives/{bucket}/{player}", { params: at("archives", player), body }));
  }
  const recipient = online.get(other);
  if (recipient?.writable) {
    recipient.write(`${stanza}\n`);
    return;
  }
  const body = { ...message, from: jid(name) };
  await must(kindred.POST("/chat/offline/{bucket}/{player}", { params: at("offline", other), body }));
}

async function obey(socket: Socket, name: string, line: string): Promise<void> {
  const [command, other = "", ...words] = line.split(" ");
  const [me, them] = [jid(name), jid(other)];
  if (command === "invite" || command === "say") {
    const params = { ...at("privacy", other), query: { jid: me, rosters: "rosters" } };
    const { allowed } = await must(kindred.GET("/chat/privacy/{bucket}/{player}/check", { params }));
    if (!allowed) throw new Error(`${other} has blocked you`);
  }
  if (command === "invite" || command === "accept") {
    const presence = command === "invite" ? "subscribe" : "subscribed";
    for (const [player, contact, direction] of [[name, them, "sent"], [other, me, "received"]] as const) {
      const body = { jid: contact, direction, presence } as const;
      await must(kindred.POST("/chat/rosters/{bucket}/{player}/presence", { params: at("rosters", player), body }));
    }
  } else if (command === "block") {
    const body = { jid: them };
    await must(kindred.POST("/chat/privacy/{bucket}/{player}/block", { params: at("privacy", name), body }));
  } else if (command === "say") {
    await say(name, other, `${name}: ${words.join(" ")}`);
  } else if (command === "log") {
    const params = { ...at("archives", name), query: { with: them, latest: true, limit: 20 } };
    const page = await must(kindred.GET("/chat/archives/{bucket}/{player}", { params }));
    for (const message of page.messages) socket.write(`${message.stanza}\n`);
  } else {
    throw new Error("the commands are invite, accept, block, say and log");
  }
}

async function converse(socket: Socket): Promise<void> {
  let name = "";
  try {
    for await (const line of createInterface({ input: socket })) {
      try {
        await (name ? obey(socket, name, line.trim()) : logIn(socket, line.trim()));
        name ||= line.trim();
        socket.write("ok\n");
      } catch (error) {
        socket.write(`error: ${(error as Error).message}\n`);
      }
    }
  } finally {
    if (online.get(name) === socket) online.delete(name);
    socket.end();
  }
}

// A real server would do this once, when it is set up, so that a mistyped name is noticed.
for (const bucket of ["rosters", "privacy", "offline", "archives"] as const) {
  await must(kindred.PUT(`/chat/${bucket}/{bucket}`, { params: { path: { bucket } } }));
}
createServer({ allowHalfOpen: true }, (socket) => {
  socket.on("error", () => socket.destroy());
  converse(socket).catch(() => socket.destroy());
}).listen(Number(port), "127.0.0.1");
