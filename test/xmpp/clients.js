// Runs any number of @xmpp/client connections for players.py. Both directions are JSON Lines, and each line has the
// `id` of its connection.
//
//   in:   {open: {service, domain, username, password, register}}   {send: XML}   {close: true}
//   out:  {online: JID}   {stanza: XML}   {ended: REASON}
import { createInterface } from "node:readline";

import { client, xml } from "@xmpp/client";
import parse from "@xmpp/xml/lib/parse.js";

const PATIENCE_MS = 1000 * Number(process.argv[2]);
const connections = new Map();

// The library leaves a promise unhandled when a connection fails before its stream opens. `fail` hears of that too.
process.on("unhandledRejection", (error) => console.error("ignored:", String(error)));

function open(id, { service, domain, username, password, register }) {
  const report = (event) => console.log(JSON.stringify({ id, ...event }));
  const fail = (error) => report({ ended: error.condition ?? String(error) });

  async function credentials(authenticate) {
    if (register) {
      const fields = [xml("username", {}, username), xml("password", {}, password)];
      const request = xml("iq", { type: "set", to: domain }, xml("query", "jabber:iq:register", fields));
      await xmpp.iqCaller.request(request, PATIENCE_MS);
    }
    await authenticate({ username, password }, "PLAIN");
  }

  const xmpp = client({ service, domain, credentials, timeout: PATIENCE_MS });
  xmpp.reconnect.stop();
  // A stream error and `stop` each start to disconnect. The second would drop the parser that the first still needs
  // for the server's closing tag.
  const disconnect = xmpp.disconnect.bind(xmpp);
  let disconnected;
  xmpp.disconnect = () => (disconnected ??= disconnect());
  // The library throws on bytes that come after it has dropped its parser, which would end this process.
  const onData = xmpp._onData.bind(xmpp);
  xmpp._onData = (data) => xmpp.parser && onData(data);
  xmpp.iqCallee.set("jabber:iq:roster", "query", () => true);
  xmpp.iqCallee.set("urn:xmpp:blocking", "block", () => true);
  xmpp.iqCallee.set("urn:xmpp:blocking", "unblock", () => true);
  xmpp.on("online", (jid) => report({ online: String(jid) }));
  xmpp.on("stanza", (stanza) => report({ stanza: String(stanza) }));
  xmpp.on("error", fail);
  xmpp.on("disconnect", () => report({ ended: "disconnected" }));
  connections.set(id, { xmpp, fail });
  xmpp.start().catch(fail);
}

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  if (command.open) open(command.id, command.open);
  const { xmpp, fail } = connections.get(command.id);
  if (command.send) xmpp.send(parse(command.send)).catch(fail);
  if (command.close) xmpp.stop().catch(fail);
}
process.exit();
