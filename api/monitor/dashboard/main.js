// Asks the node that served the page how things stand, again and again.

const REFRESH_INTERVAL = 2000;  // The node measures rates over this long.

async function refresh() {
  const [status, activity] = await Promise.all([ask('/admin/status'), ask('/admin/activity')]);
  if (ring.layout?.version !== status.version) ring.layout = await ask('/admin/ring');
  ring.down = new Set(status.nodes.filter((node) => !node.up).map((node) => node.name));
  addSample(activity);
  showPanels(status, activity);
  drawRing();
  drawCharts();
}

function showSilence(error) {
  document.title = 'No answer · Kindred';
  show('verdict', badge('bad', 'No answer'));
  showNotes([`This node gives no figures (${error.message}). Those below are old; every member serves this page.`]);
}

async function keepRefreshing() {
  const pause = new Promise((resume) => setTimeout(resume, REFRESH_INTERVAL));
  const error = await refresh().catch((failure) => failure);
  document.body.classList.toggle('stale', Boolean(error));
  if (error) showSilence(error);
  pause.then(keepRefreshing);
}

byId('ring').addEventListener('pointermove', followPointer);
byId('ring').addEventListener('pointerleave', followPointer);
byId('inspect').addEventListener('submit', (event) => goToKey(event, new URLSearchParams(new FormData(event.target))));
addEventListener('click', (event) => {
  const target = event.target.closest('a')?.getAttribute('href');
  if (target?.startsWith('#')) goToKey(event, target.slice(1));
});
addEventListener('hashchange', inspect);
addEventListener('resize', drawCharts);
keepRefreshing().then(inspect);
