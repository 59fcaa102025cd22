import { readShop, vouch } from './backend.js';
import { fill, h } from './dom.js';

const request = new URLSearchParams(location.search).get('consent_request');

function report({ message }) {
  document.getElementById('problem').textContent = message;
}

function row({ id, name }, role) {
  const onclick = () => vouch(request, id, role).then(({ redirect_to }) => location.assign(redirect_to), report);
  const button = h('button', { class: 'button', 'aria-label': `Sign in to ${name} as ${role}`, onclick }, 'Sign in');
  return h('li', {}, h('span', {}, `${name}, ${role}`), button);
}

const rowsOf = (shop) => [row(shop, 'owner'), row(shop, 'staff')];

readShop().then(({ shops }) => fill('users', shops.flatMap(rowsOf)), report);
