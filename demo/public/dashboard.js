import { addAssistant } from './assistant.js';
import * as backend from './backend.js';
import { draw } from './views.js';

/** Picks up changes made elsewhere, such as in `turnpike chat`. */
const POLL_MS = 2000;

/** `before` is the shop as it was until the latest change. */
const state = { shop: undefined, before: undefined, filter: 'all', page: 0, selected: null };

function change(changes) {
  Object.assign(state, { before: undefined }, changes);
  draw(state, actions);
}

function report(error) {
  const problem = document.getElementById('problem');
  const message = error?.message ?? '';
  // Setting the same text again would have a screen reader repeat it.
  if (problem.textContent !== message) problem.textContent = message;
}

let latestRead = 0;

async function refresh() {
  const read = ++latestRead;
  const shop = await backend.readShop().catch(report);
  if (!shop || read < latestRead) return;
  report();
  const before = state.shop;
  if (JSON.stringify(shop) !== JSON.stringify(before)) change({ shop, before });
  if (!before) addAssistant(state, actions);
}

const actions = {
  refresh,
  ask: (prompt) => document.querySelector('turnpike-chat').send(prompt),
  select: (selected) => change({ selected }),
  filter: (filter) => change({ filter, page: 0 }),
  turnTo: (page) => change({ page }),
  setInstalled: (slug, installed) => backend.setInstalled(slug, installed).then(refresh, report),
};

document.getElementById('as-developer').onclick = () =>
  backend.developerLink().then(({ url }) => location.assign(url), report);

async function poll() {
  if (!document.hidden || !state.shop) await refresh();
  setTimeout(poll, POLL_MS);
}

poll();
