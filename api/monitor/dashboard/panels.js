// The parts of the page that show /admin/status and /admin/activity as words and tables.

const KEYS_SHOWN = 6;
const WORRYING_LAG_SECONDS = 60;

const memberName = (name) => [ring.layout && swatch(colourOf(name)), html('b', {}, name)];

// Notes put commands between backticks.
function showNotes(notes) {
  const item = (note) => html('li', {}, note.split('`').map((part, index) => index % 2 ? html('code', {}, part) : part));
  byId('notes').hidden = notes.length === 0;
  show('notes', html('ul', {}, notes.map(item)));
}

function verdictOn(status, notes) {
  const down = status.nodes.filter((node) => !node.up).length;
  if (!status.ready) return ['bad', 'Not ready'];
  if (down > 0) return ['bad', `${counted(down, 'member')} down`];
  if (status.nodes.some((node) => node.problems.length > 0)) return ['bad', 'Disk trouble'];
  if (status.pending_transfers > 0) return ['warn', 'Moving data'];
  return notes.length > 0 ? ['warn', 'Needs attention'] : ['good', 'Healthy'];
}

function showHeader(status, [tone, words]) {
  document.title = `${words} · ${status.cluster} · Kindred`;
  show('cluster', status.cluster);
  show('viewpoint', `as ${status.node} sees it`);
  show('verdict', badge(tone, words));
}

const latencyText = (load, quantile) => load?.requests > 0 ? durationText(latencyOf(load, quantile)) : '–';

function showTiles(status, activity) {
  const tile = (name, value, detail, tone = '') =>
    html('div', {class: 'tile'}, quiet(name), html('strong', {class: tone}, value), quiet(detail));
  const latency = (name, load) => tile(name, latencyText(load, 'p99_ms'), `median ${latencyText(load, 'p50_ms')}`);
  const up = status.nodes.filter((node) => node.up);
  const links = status.replication;
  const lag = Math.max(...links.map((link) => link.lag_seconds));
  show('tiles',
      tile('Members up', `${up.length} of ${status.nodes.length}`,
          `${countText(up.reduce((sum, node) => sum + node.objects, 0))} copies of keys`,
          up.length < status.nodes.length ? 'bad' : ''),
      tile('Requests a second', countText(activity.reads.per_second + activity.writes.per_second),
          `${countText(activity.failures)} failed in the last minute`, activity.failures > 0 ? 'warn' : ''),
      latency('Read p99', activity.reads),
      latency('Write p99', activity.writes),
      tile('Hints', countText(status.pending_hints), 'keys owed to members', status.pending_hints > 0 ? 'warn' : ''),
      tile('Replication lag', links.length > 0 ? durationText(lag) : '–', counted(links.length, 'link'),
          lag >= WORRYING_LAG_SECONDS ? 'warn' : ''));
}

function healthOf(node) {
  if (!node.up) return badge('bad', 'down');
  if (node.problems.length > 0) return badge('bad', 'disk trouble');
  if (node.state !== 'member') return badge('warn', node.state);
  return node.transfer.arcs_left > 0 ? badge('warn', 'filling') : badge('good', 'up');
}

function showMembers(status, activity) {
  const loads = new Map(activity.nodes.map((node) => [node.name, node]));
  const figure = (heading, text) =>
    [heading, (node) => node.up && loads.has(node.name) ? text(node, loads.get(node.name)) : '', 'number'];
  show('members', table([
    ['Node', (node) => memberName(node.name)],
    ['Health', healthOf],
    ...status.nodes.some((node) => node.zone) ? [['Zone', (node) => node.zone]] : [],
    ['HTTP', (node) => node.http && html('a', {href: `//${node.http}/dashboard`}, node.http)],
    ['Arcs', (node) => countText(node.arcs), 'number'],
    figure('Objects', (node) => countText(node.objects)),
    figure('Tombstones', (node) => countText(node.tombstones)),
    figure('Hints', (node) => countText(node.hints)),
    figure('Reads/s', (_, load) => countText(load.reads.per_second)),
    figure('Read p99', (_, load) => latencyText(load.reads, 'p99_ms')),
    figure('Writes/s', (_, load) => countText(load.writes.per_second)),
    figure('Write p99', (_, load) => latencyText(load.writes, 'p99_ms')),
    figure('Disk free', (_, load) => sizeText(load.disk_free_bytes)),
  ], status.nodes));
}

function outlookOf({waiting_for: awaited, seconds_left: seconds}) {
  if (awaited.length > 0) return html('span', {class: 'warn'}, `waits for ${awaited.join(', ')}`);
  return seconds === null ? '' : `about ${durationText(seconds + 1)}`;
}

function showTransfers(status) {
  const receivers = status.nodes.filter((node) => node.transfer.arcs_left > 0);
  if (receivers.length === 0) return show('transfers', remark(status.move ? `A move is ${status.move}.` : 'No arcs are moving.'));
  const done = ({transfer}) => transfer.arcs_total - transfer.arcs_left;
  show('transfers', table([
    ['To', (node) => memberName(node.name)],
    ['Progress', (node) => html('progress', {value: done(node), max: node.transfer.arcs_total})],
    ['Arcs', (node) => `${countText(done(node))} of ${countText(node.transfer.arcs_total)}`, 'number'],
    ['Received', (node) => sizeText(node.transfer.bytes), 'number'],
    ['Left', (node) => outlookOf(node.transfer), 'number'],
  ], receivers));
}

function reachOf(link) {
  if (link.paused) return badge('warn', 'paused');
  return link.connected ? badge('good', `${link.members_up} of ${link.members} up`) : badge('bad', 'disconnected');
}

function showReplication({replication: links, replication_sources: sources}) {
  show('replication',
      links.length + sources.length === 0 && remark('No other cluster is linked.'),
      links.length > 0 && table([
        ['Link', (link) => html('b', {}, link.name)],
        ['To cluster', (link) => link.cluster],
        ['State', reachOf],
        ['Pending', (link) => countText(link.pending), 'number'],
        ['Lag', (link) => durationText(link.lag_seconds), 'number'],
        ['Sent', (link) => sizeText(link.bytes_sent), 'number'],
      ], links),
      sources.map((source) => html('p', {}, `Cluster ${source.cluster} replicates to this one `, reachOf(source))));
}

function showKeys(id, keys, ifNone, ...figures) {
  const bucket = (key) => key.type === 'default' ? key.bucket : `${key.type} / ${key.bucket}`;
  const link = (key) =>
    [html('a', {href: `#${key.query}`, title: `${bucket(key)} / ${key.key}`}, key.key), ' ', quiet(bucket(key))];
  const columns = [['Key', link, 'name'], ...figures.map((figure) => [...figure, 'number'])];
  show(id, keys.length === 0 ? remark(ifNone) : table(columns, keys.slice(0, KEYS_SHOWN)));
}

function showPanels(status, activity) {
  const notes = [...status.notes, ...activity.notes];
  showHeader(status, verdictOn(status, notes));
  showNotes(notes);
  showTiles(status, activity);
  showMembers(status, activity);
  showTransfers(status);
  showReplication(status);
  showKeys('hottest', activity.hottest, 'No key stands out.',
      ['Reads', (key) => countText(key.reads)], ['Writes', (key) => countText(key.writes)]);
  showKeys('largest', activity.largest, 'None has been seen yet.', ['Size', (key) => sizeText(key.bytes)]);
  showKeys('most-siblings', activity.most_siblings, 'No key has been seen with siblings.',
      ['Siblings', (key) => countText(key.siblings)]);
}

