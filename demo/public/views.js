import { fill, h } from './dom.js';

export const STATUSES = { all: 'All', to_ship: 'To ship', shipped: 'Shipped', refunded: 'Refunded' };
export const ORDERS_PER_PAGE = 6;
const ROLES = { owner: 'Owner', staff: 'Staff' };

const money = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' }).format;
const time = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });

const quiet = (text) => h('span', { class: 'quiet' }, text);
const visuallyHidden = (text) => h('span', { class: 'visually-hidden' }, text);
const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

export const shownOrders = ({ shop, filter }) =>
  shop.orders.filter(({ status }) => filter === 'all' || status === filter);

/** Marks a row that the latest change to the shop has touched, so that it lights up. */
function changedClass({ before }, list, item) {
  const isNew = before && !before[list].some((old) => JSON.stringify(old) === JSON.stringify(item));
  return isNew ? 'fresh' : undefined;
}

function drawHeader({ shop: { name, user, shops, standIn } }) {
  const link = (key, value, label) => {
    const href = `?${new URLSearchParams({ ...user, [key]: value })}`;
    return h('a', { href, 'aria-current': user[key] === value }, label);
  };
  fill(
    'shops',
    shops.map((shop) => link('shop', shop.id, shop.name)),
  );
  fill(
    'roles',
    Object.entries(ROLES).map(([role, label]) => link('role', role, label)),
  );
  document.title = `${name} · Turnpike demo`;
  document.body.dataset.shop = user.shop;
  document.getElementById('name').textContent = name;
  document.getElementById('intro').textContent = standIn
    ? 'A scripted stand-in answers here, not an AI model. Its tool calls and approvals are real.'
    : 'Ask the assistant about an order, or have it change one.';
}

function drawFigures({ shop: { sales, orders, products } }) {
  const figures = {
    'Net sales': money(sales.net),
    Refunded: money(sales.refunded),
    'Orders to ship': orders.filter(({ status }) => status === 'to_ship').length,
    'Low on stock': products.filter(({ low }) => low).length,
  };
  const figure = ([label, value]) => h('div', { class: 'card' }, h('dt', {}, label), h('dd', {}, value));
  fill('figures', Object.entries(figures).map(figure));
}

/** The page of orders to show. A list can shrink below the page that was chosen, as when its orders ship. */
function pageOf(state) {
  const orders = shownOrders(state);
  const last = Math.max(0, Math.ceil(orders.length / ORDERS_PER_PAGE) - 1);
  const page = Math.min(state.page, last);
  const start = page * ORDERS_PER_PAGE;
  return { page, last, start, total: orders.length, orders: orders.slice(start, start + ORDERS_PER_PAGE) };
}

function drawPager(state, { turnTo }) {
  const { page, last, start, total, orders } = pageOf(state);
  document.getElementById('pager').hidden = last === 0;
  document.getElementById('range').textContent = `${start + 1}–${start + orders.length} of ${total}`;
  for (const [id, target] of Object.entries({ newer: Math.max(page - 1, 0), older: Math.min(page + 1, last) })) {
    // A disabled button would lose the keyboard's focus.
    Object.assign(document.getElementById(id), { ariaDisabled: target === page, onclick: () => turnTo(target) });
  }
}

function drawOrders(state, { select, filter }) {
  const choice = ([status, label]) =>
    h(
      'button',
      { id: `show-${status}`, 'aria-pressed': `${state.filter === status}`, onclick: () => filter(status) },
      label,
    );
  const row = (view) => {
    const { order, customer, items, status, total, refunded } = view;
    const selected = state.selected === order;
    const onclick = () => select(selected ? null : order);
    return h(
      'tr',
      { class: changedClass(state, 'orders', view), 'aria-current': selected, onclick },
      h('th', { scope: 'row' }, h('button', { id: `order-${order}`, 'aria-pressed': `${selected}` }, `#${order}`)),
      h('td', {}, customer),
      h('td', { class: 'items quiet' }, items.map(({ name, units }) => `${units} × ${name}`).join(', ')),
      h('td', {}, badge(status, STATUSES[status])),
      h(
        'td',
        { class: 'number' },
        refunded > 0 && h('span', { class: 'refund' }, `−${money(refunded)} `, visuallyHidden('refunded of ')),
        money(total),
      ),
    );
  };
  const rows = pageOf(state).orders.map(row);
  fill('filters', Object.entries(STATUSES).map(choice));
  fill(
    'orders',
    rows.length > 0 ? rows : [h('tr', {}, h('td', { colspan: 5, class: 'quiet' }, 'No order has this status.'))],
  );
}

function drawStock(state) {
  const row = (product) => {
    const { name, price, units, low, low_at } = product;
    return h(
      'li',
      { class: changedClass(state, 'products', product) },
      h('span', {}, name, ' ', low && badge('to_ship', 'Low')),
      quiet(money(price)),
      h('progress', { value: units, max: low_at * 4, class: low && 'low', 'aria-hidden': true }),
      h('strong', {}, units, visuallyHidden(' in stock')),
    );
  };
  fill('stock', state.shop.products.map(row));
}

function drawApps({ shop: { apps, user } }, { setInstalled, ask }) {
  const isOwner = user.role === 'owner';
  const row = ({ slug, name, description, warning, prompt, installed }) => {
    const action = installed ? 'Uninstall' : 'Install';
    const onclick = () => setInstalled(slug, !installed);
    const button = {
      id: `app-${slug}`,
      class: 'button',
      'aria-label': `${action} ${name}`,
      disabled: !isOwner,
      onclick,
    };
    return h(
      'li',
      {},
      h(
        'div',
        {},
        h('h3', {}, name, ' ', warning && badge('refunded', warning)),
        h('p', { class: 'quiet' }, description),
        installed &&
          prompt &&
          h('button', { id: `try-${slug}`, class: 'link', onclick: () => ask(prompt) }, `Ask “${prompt}”`),
      ),
      h('button', button, action),
    );
  };
  fill('apps', apps.map(row));
  document.getElementById('apps-note').textContent = isOwner
    ? 'For this shop alone'
    : 'Only the owner can change these';
}

/** A frame that is drawn again loads again, so each stays for as long as its installation and its address do. */
function drawPages({ shop: { pages } }) {
  const holder = document.getElementById('pages');
  const wanted = new Map(pages.map((page) => [JSON.stringify(page), page]));
  for (const card of [...holder.children]) if (!wanted.delete(card.dataset.page)) card.remove();
  for (const [key, { name, client_id }] of wanted) {
    const header = h('header', {}, h('h2', {}, name), quiet("The app's own page"));
    const attributes = { class: 'card', 'aria-label': name, 'data-page': key };
    holder.append(h('section', attributes, header, h('turnpike-app', { app: client_id })));
  }
}

function drawLists(state) {
  const row = (list, item, ...cells) => h('li', { class: changedClass(state, list, item) }, cells);
  const entries = state.shop.activity.map((entry) =>
    row('activity', entry, h('span', {}, entry.text), quiet(`${ROLES[entry.by]}, ${time.format(new Date(entry.at))}`)),
  );
  fill(
    'activity',
    entries.length > 0 ? entries : [h('li', { class: 'quiet' }, 'What the assistant changes is listed here.')],
  );
  const code = (discount) =>
    row('discounts', discount, h('code', {}, discount.code), quiet(`${discount.percent}% off`));
  fill('discounts', state.shop.discounts.map(code));
}

export function draw(state, actions) {
  for (const part of [drawHeader, drawFigures, drawOrders, drawPager, drawStock, drawApps, drawPages, drawLists])
    part(state, actions);
}
