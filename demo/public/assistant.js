import { mintToken } from './backend.js';
import { ORDERS_PER_PAGE, STATUSES, shownOrders } from './views.js';

const SUGGESTIONS = [
  'Where is order 1042?',
  'Refund $14 on order 1042',
  'Chart refunds by month',
  'Ship every order that is waiting',
  'Filter the page to unshipped orders',
  'Every minute, tell me what is low on stock',
];

const parameters = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });

/** These run in the page. They change only what is shown, so they count as reads. */
const pageTools = (state, actions) => [
  {
    name: 'select_order',
    description: 'Highlights one order on the page.',
    parameters: parameters({ order: { type: 'integer' } }),
    readOnly: true,
    run({ order }) {
      const index = state.shop.orders.findIndex((view) => view.order === order);
      if (index < 0) throw new Error(`There is no order #${order}.`);
      actions.filter('all');
      actions.turnTo(Math.floor(index / ORDERS_PER_PAGE));
      actions.select(order);
      document.getElementById(`order-${order}`).scrollIntoView({ block: 'nearest' });
      return { selected: order };
    },
  },
  {
    name: 'filter_orders',
    description: 'Shows only the orders with one status on the page, or all of them.',
    parameters: parameters({ status: { type: 'string', enum: Object.keys(STATUSES) } }),
    readOnly: true,
    run({ status }) {
      actions.filter(status);
      return { shown: shownOrders(state).length };
    },
  },
];

/** Everything that a host does to put the assistant on a page. */
export function addAssistant(state, actions) {
  const chat = document.createElement('turnpike-chat');
  chat.setAttribute('heading', 'Shop assistant');
  chat.getToken = mintToken;
  chat.context = () => ({ page: 'dashboard', filter: state.filter, selected_order: state.selected });
  chat.tools = pageTools(state, actions);
  chat.suggestions = SUGGESTIONS;
  chat.addEventListener('turnpike-tool-result', actions.refresh);

  // The same width as in layout.css.
  const roomBeside = matchMedia('(min-width: 60rem)');
  roomBeside.onchange = () => chat.setAttribute('mode', roomBeside.matches ? 'inline' : 'launcher');
  roomBeside.onchange();

  document.getElementById('skip').onclick = (event) => {
    event.preventDefault();
    chat.focus();
  };
  document.getElementById('assistant').append(chat);
}
