import { VIEW_MIME_TYPE } from '../../src/protocol/views.ts';

const resourceUri = 'ui://shop/board.html';

/** A tool with a view. `page` is what the test servers give for its resource. */
export const boardOf = (html = '<p>Board</p>', csp = undefined) => ({
  name: 'show_board',
  title: 'Order board',
  annotations: { readOnlyHint: true },
  _meta: { ui: { resourceUri } },
  page: { uri: resourceUri, mimeType: VIEW_MIME_TYPE, text: html, _meta: { ui: { csp } } },
  run: () => ({
    content: [{ type: 'text', text: 'Two orders.' }],
    structuredContent: { orders: 2 },
    _meta: { rows: 'only for the view' },
  }),
});

/** It says nothing of being read-only, as the tools that real views poll do not. */
export const pollBoard = { name: 'poll-board', _meta: { ui: { visibility: ['app'] } }, run: () => 'Three orders.' };

/** The view of a turn's first result that has one, as a client uses it. */
export function viewIn(visitor, { results }) {
  const { id } = results.find(({ view }) => view).view;
  const post = (what, body) => visitor.request('POST', `/sveda/views/${id}/${what}`, body);
  return {
    id,
    post,
    open: () => visitor.request('GET', `/sveda/views/${id}`),
    call: async (name, input = {}) => (await post('calls', { name, arguments: input })).body,
    decide: async ({ call }, decision) => (await post('decisions', { toolCallId: call.toolCallId, decision })).body,
  };
}
