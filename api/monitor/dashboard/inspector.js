// One key: each replica's version, and its siblings beside their merge. The address's fragment names the key.

const MOST_TOKENS = 20000;
const MOST_CHARACTERS = 200000;
const DEEPEST_INDENT = 16;
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],]+/g;
const STATE_TONES = {current: 'good', behind: 'warn', missing: 'warn', refilling: 'warn', silent: 'bad'};

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const cutShort = () => quiet('\n… and more, which kindred get prints');

const unescaped = (string) => JSON.stringify(JSON.parse(string));

// Lays out the text's own tokens, since parsing and printing it would round 64-bit ids.
function indented(json) {
  const parts = [];
  let depth = 0;
  const newLine = (indent) => '\n' + '  '.repeat(Math.min(indent, DEEPEST_INDENT));
  const coloured = (kind, text) => html('span', {class: `json-${kind}`}, text);
  for (const {0: token, 1: string, 2: colon, index} of json.matchAll(JSON_TOKEN)) {
    if (parts.length > MOST_TOKENS || index > MOST_CHARACTERS) return [...parts, cutShort()];
    if (colon) parts.push(coloured('name', unescaped(string)), ': ');
    else if (string) parts.push(coloured('string', unescaped(string)));
    else if (token === ',') parts.push(token + newLine(depth));
    else if (token === '{' || token === '[') parts.push(token + newLine(++depth));
    else if (token === '}' || token === ']') parts.push(newLine(--depth) + token);
    else parts.push(coloured('literal', token));
  }
  return parts;
}

function contentOf({deleted, problem, text, hex}) {
  if (deleted) return remark('A tombstone: this version is a delete, or has expired.');
  if (problem) return html('p', {class: 'warn'}, problem);
  if (hex) return [remark('Not text. It begins:'), html('pre', {}, hex.replace(/../g, '$& '))];
  if (isJson(text)) return html('pre', {}, indented(text));
  return html('pre', {}, text.slice(0, MOST_CHARACTERS), text.length > MOST_CHARACTERS && cutShort());
}

function siblingCard(sibling, index) {
  const facts = sibling.deleted || sibling.lost ?
    [] : [sibling.content_type, sizeText(sibling.bytes) + (sibling.zipped ? ' zipped' : '')];
  return html('div', {class: 'value sibling'},
      html('h3', {}, `Sibling ${index + 1}`, quiet(facts.filter(Boolean).join(', '))),
      quiet(sibling.written, sibling.expires && `, expires ${sibling.expires}`), contentOf(sibling));
}

function mergeCard({merge, siblings}) {
  if (!merge && siblings.length < 2) return null;
  return html('div', {class: 'value merge'}, html('h3', {}, 'Merge', merge && quiet(`by the ${merge.rule} rule`)),
      quiet(merge ? 'What a reader makes of the siblings' : 'Only the application knows how to merge these.'),
      merge && contentOf(merge));
}

function replicaTable({replicas, siblings}) {
  const numbers = new Map(siblings.map((sibling, index) => [sibling.vtag, index + 1]));
  const held = (replica) => replica.siblings.map((sibling) => numbers.get(sibling.vtag) ?? 'a replaced one').join(', ');
  const clock = (replica) => Object.entries(replica.clock).map(([actor, counter]) => `${actor.slice(0, 6)}:${counter}`);
  return table([
    ['Replica', (replica) => memberName(replica.node)],
    ['Role', (replica) => replica.owner ? 'owner' : 'stray'],
    ['Version', (replica) => badge(STATE_TONES[replica.state], replica.state)],
    ['Holds siblings', (replica) => replica.problem ?? (held(replica) || 'none')],
    ['Clock', (replica) => html('code', {}, clock(replica).join(' '))],
  ], replicas);
}

function showInspection(inspection) {
  const {key, bucket, arc, siblings} = inspection;
  ring.inspectedArc = arc;
  drawRing();
  show('inspection',
      html('h3', {}, key, quiet(`in ${bucket}, on arc ${arc}`)),
      replicaTable(inspection),
      siblings.length === 0 ? remark('No replica that answered has this key.') :
          html('div', {class: 'values'}, mergeCard(inspection), siblings.map(siblingCard)));
}

async function inspect() {
  const query = location.hash.slice(1);
  if (!query) return show('inspection');
  const names = new URLSearchParams(query);
  for (const input of byId('inspect').querySelectorAll('input')) input.value = names.get(input.name) ?? input.defaultValue;
  const outcome = await ask(`/admin/replicas?${query}`).catch((error) => error);
  if (query !== location.hash.slice(1)) return;
  if (outcome instanceof Error) show('inspection', html('p', {class: 'bad'}, outcome.message));
  else showInspection(outcome);
  byId('inspector').scrollIntoView({behavior: 'smooth'});
}

// Asking for the same key again changes no fragment, and so raises no event.
function goToKey(event, query) {
  event.preventDefault();
  if (location.hash === `#${query}`) inspect();
  else location.hash = query;
}

