import { pageToken, registerTools } from './bridge.js';

const POLL_MS = 2000;
const RENEW_MS = 45_000;

let bins = [];
let marked;
let session;

const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

function draw() {
  const items = bins.map(({ sku, name, bin, units }) => {
    const item = Object.assign(part('li'), { ariaCurrent: `${sku === marked}` });
    item.append(part('strong', bin), part('span', name), part('small', `${units} units`));
    return item;
  });
  document.getElementById('bins').replaceChildren(...items);
}

async function refresh() {
  if (!session || Date.now() > session.renewAt) session = { token: await pageToken(), renewAt: Date.now() + RENEW_MS };
  const response = await fetch('/bins', { headers: { authorization: `Bearer ${session.token}` } });
  if (!response.ok) throw new Error('The warehouse did not accept the token.');
  const latest = await response.json();
  if (JSON.stringify(latest) === JSON.stringify(bins)) return;
  bins = latest;
  draw();
}

async function poll() {
  await refresh().catch(({ message }) => {
    if (bins.length === 0) document.getElementById('note').textContent = message;
  });
  setTimeout(poll, POLL_MS);
}

registerTools([
  {
    name: 'point_to_bin',
    title: 'Point to a bin',
    description: "Highlights a product's bin on the warehouse's page.",
    inputSchema: { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] },
    annotations: { readOnlyHint: true },
    async execute({ sku }) {
      await refresh();
      const found = bins.find((bin) => bin.sku === sku);
      if (!found) throw new Error(`No bin holds the SKU ${sku}.`);
      marked = sku;
      draw();
      document.querySelector('[aria-current="true"]').scrollIntoView({ block: 'nearest' });
      return { bin: found.bin };
    },
  },
]);

poll();
