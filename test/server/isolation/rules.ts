import { ON_DEMAND_FILES } from '../../../src/protocol/element-files.ts';

/**
 * Who may use each route. `admits` names the credentials that get past its door. Of those, all but `owners` are
 * strangers to the objects in its path and get `hidden`, which by default is 404. `body` is one that is valid, and
 * `query` and `body` may be functions of the credential that is being tried.
 */
const rulesFor = (shared, routes, prefix = '') =>
  routes.map((entry) => {
    const [route, rule] = [entry].flat();
    return [route.replace(' ', ` ${prefix}`), { ...shared, ...rule }];
  });

const TENANT = '/api/v1/tenants/:tenant';
const TASK = `${TENANT}/tasks/:id`;
const CONVERSATION = `${TENANT}/visitors/:visitor_id/chats/:chat_id`;
const APP = '/api/v1/apps/:client_id';
const CHAT = '/sveda/chat-histories/:chatId';

const PUBLIC = [
  ...['OPTIONS *', 'GET /sveda/health', 'GET /sveda/ready', 'GET /turnpike-chat.js', 'GET /turnpike-app.js'],
  ...['GET /sveda/view-frame', 'GET /console/playground/sveda/view-frame'],
  ...ON_DEMAND_FILES.map((name) => `GET /turnpike-${name}.js`),
  ...['GET /api/v1/openapi.json', 'GET /api/v1/oauth/jwks', 'GET /.well-known/oauth-authorization-server'],
  ...['GET /console', 'GET /console/console.js', 'DELETE /console/session', 'GET /apps/authorize'],
];

const SIGN_IN_PAGES = ['GET /connectors/start', 'GET /connectors/callback', 'GET /connectors/callback/:connector'];

const CONNECTORS = [
  ...['GET /sveda/connectors', ['DELETE /sveda/connectors/:id/connection', { hidden: 204 }]],
  ['POST /sveda/connectors/:id/connection', { hidden: 200 }],
  ['POST /sveda/sign-ins', { body: { state: 'none' }, hidden: 409 }],
  ['POST /sveda/connectors', { body: { name: 'Mine', url: 'http://127.0.0.1/mcp' }, hidden: 403 }],
  'DELETE /sveda/connectors/:id',
];

const APPS = [
  ...['GET /api/v1/apps', ['POST /api/v1/apps', { body: { name: 'Another' } }]],
  ...[`GET ${APP}`, [`PATCH ${APP}`, { body: { name: 'Taken' } }], `DELETE ${APP}`],
  ...[`POST ${APP}/secret`, `POST ${APP}/webhook-secret`, `GET ${APP}/findings`],
];

const WORKBENCH = [
  ...[[`POST ${APP}/check`, { body: { env: 'development' } }], `GET ${APP}/calls`, `POST ${APP}/playground-token`],
  ...[`GET ${APP}/test-installation`, `PUT ${APP}/test-installation`, `DELETE ${APP}/test-installation`],
  ...[`GET ${APP}/deliveries`, `GET ${APP}/install-link`, `GET ${APP}/tools`],
  [`POST ${APP}/test-event`, { body: { env: 'development' } }],
  [`POST ${APP}/calls`, { body: { name: 'none', input: {} } }],
  [`PUT ${APP}/review`, { body: { in_review: true } }],
];

const PLATFORM = [
  ...[...APPS, `GET ${APP}/installations`, `GET ${TENANT}/installations`],
  [`PUT ${TENANT}/installations/:client_id`, { hidden: 409 }],
  `GET ${TENANT}/installations/:client_id`,
  [`DELETE ${TENANT}/installations/:client_id`, { hidden: 204 }],
  ...[
    'GET /api/v1/connectors',
    'POST /api/v1/connectors',
    'PUT /api/v1/connectors/:id',
    'DELETE /api/v1/connectors/:id',
  ],
  ...[`GET ${TENANT}/connectors`, `DELETE ${TENANT}/connectors/:id`],
  ...['GET /api/v1/tenants', `GET ${TENANT}`, `PATCH ${TENANT}`, `POST ${TENANT}/visitors/:visitor_id/revoke`],
  ...[`GET ${TENANT}/grants`, `DELETE ${TENANT}/grants/:id`, `GET ${TENANT}/audit`, `GET ${TENANT}/content-reports`],
  [`GET ${TENANT}/eval-case`, { query: { visitor_id: 'ada', chat_id: 'chat' } }],
  ...[`GET ${TENANT}/chats`, `GET ${CONVERSATION}`, `GET ${CONVERSATION}/results/:id`],
  ...[`POST ${TENANT}/tasks`, `GET ${TENANT}/tasks`, `GET ${TASK}`, `PATCH ${TASK}`, `DELETE ${TASK}`],
  ...[`POST ${TASK}/runs`, `GET ${TASK}/runs`, `GET ${TASK}/runs/:run`, `GET ${TASK}/runs/:run/transcript`],
  ...[`POST ${TENANT}/workflow-steps`, `POST ${TENANT}/events`, 'GET /api/v1/activity', 'GET /api/v1/health'],
  ...['/api/v1', TENANT].flatMap((owner) => [`GET ${owner}/knowledge`, `POST ${owner}/knowledge-searches`]),
  ...['GET', 'PUT', 'DELETE'].map((method) => `${method} /api/v1/knowledge/:id`),
  ...[
    `GET ${TENANT}/knowledge/:id`,
    [`PUT ${TENANT}/knowledge/:id`, { hidden: 422 }],
    `DELETE ${TENANT}/knowledge/:id`,
  ],
  ...['GET /api/v1/unmarked-tools', 'GET /api/v1/overview', `GET ${TENANT}/problems`, `PATCH ${TENANT}/budget`],
  ...[`GET ${TENANT}/usage`, `GET ${TENANT}/usage/visitors`, `GET ${TENANT}/budget`, `PUT ${TENANT}/budget`],
  ...[`GET ${TENANT}/export`, `GET ${TENANT}/visitors/:visitor_id/export`],
  ...[`POST ${TENANT}/erase`, `POST ${TENANT}/visitors/:visitor_id/erase`, 'POST /api/v1/secret/reseal'],
  ...['GET /api/v1/deployment', 'PATCH /api/v1/deployment', 'GET /api/v1/keys', 'POST /api/v1/keys/rotate'],
  ...['POST /api/v1/oauth/consents', 'POST /api/v1/oauth/introspect', 'POST /api/v1/oauth/clients'],
  ...['GET /api/v1/webhooks', 'POST /api/v1/webhooks/:id/retry', 'DELETE /api/v1/console-sessions'],
  'POST /api/v1/developers/:developer_id/console-links',
  'DELETE /api/v1/developers/:developer_id/console-sessions',
];

const SEARCHES = ['apps', 'tenants', 'tools', 'audit', 'audit.csv', 'chats'].map(
  (what) => `GET /api/v1/search/${what}`,
);
const READ_CHAT = ['GET /api/v1/search/chat', { query: { tenant_id: 'north', visitor_id: 'ada', chat_id: 'chat' } }];

SEARCHES.push(['GET /api/v1/search/visitors', { query: { tenant_id: 'north' } }]);

const said = { id: 'message', role: 'user', content: 'Hi', parts: [{ type: 'text', text: 'Hi' }] };

/** Turns come last, since they give a stranger a chat of their own under the same id. */
const CHAT_API = [
  ...['GET /sveda/embed/config', 'GET /sveda/chat-histories', `GET ${CHAT}`, `DELETE ${CHAT}`],
  'GET /sveda/artifacts/:id',
  'GET /sveda/views/:id',
  ['POST /sveda/views/:id/calls', { body: { name: 'get_order', arguments: { order: 7 } } }],
  ['POST /sveda/views/:id/decisions', { body: { toolCallId: 'call', decision: 'approve' } }],
  ['POST /sveda/views/:id/resources', { body: { uri: 'ui://shop/board.html' } }],
  ['POST /sveda/views/:id/context', { body: { text: 'Hi' } }],
  [`PATCH ${CHAT}`, { body: { title: 'Taken' } }],
  [`DELETE ${CHAT}/tool-approvals`, { hidden: 204 }],
  ...['GET /sveda/grants', 'DELETE /sveda/grants/:id', 'GET /sveda/inbox', 'POST /sveda/inbox/read'],
  ...['GET /sveda/tasks', ['PATCH /sveda/tasks/:id', { body: { paused: true } }], 'DELETE /sveda/tasks/:id'],
  ['POST /sveda/content-reports', { body: { reason: 'spam' } }],
  ['POST /sveda/feedback', { body: (_, { messageId }) => ({ chatId: 'chat', messageId, rating: null }), hidden: 404 }],
  ...['GET /sveda/notes', 'DELETE /sveda/notes/:id'],
  'GET /sveda/apps',
  ['POST /sveda/apps/:client_id/session-token', { owners: ['visitor', 'colleague', "developer's playground"] }],
  ['GET /sveda/stream/:chatId', { hidden: 204 }],
  ['GET /chat/ai-sdk/:chatId/stream', { hidden: 204 }],
  'POST /sveda/stream/:chatId/stop',
  ['POST /sveda/stream/:chatId/questions/:questionId', { body: { action: 'decline' }, hidden: 409 }],
  ['GET /chat/ai-sdk/:chatId', { hidden: 200 }],
  ['GET /chat/ag-ui/:chatId', { hidden: 200 }],
  ['POST /sveda/documents/extract', { hidden: 422 }],
  ['POST /sveda/stream', { body: { chatId: 'chat', prompt: 'Hi' } }],
  ['POST /sveda/message', { body: { chatId: 'chat', prompt: 'Hi' } }],
  ['POST /chat/ai-sdk', { body: { id: 'chat', messages: [said] } }],
  ['POST /chat/ag-ui', { body: { threadId: 'chat', runId: 'run', messages: [{ ...said, id: 'next' }] } }],
];

const VISITORS = ['visitor', 'colleague', 'namesake in another tenant'];
const DEVELOPERS = ['developer', 'rival'];
const asClient =
  (fields) =>
  (client_secret, { client_id }) => ({ client_id, client_secret, ...fields });

export const RULES = new Map([
  ...rulesFor({ isPublic: true }, [...PUBLIC, ...SIGN_IN_PAGES, 'GET /client-metadata.json']),
  ...rulesFor({ admits: VISITORS, owners: ['visitor'] }, CONNECTORS),
  ...rulesFor({ admits: ['host key'] }, [...PLATFORM, 'POST /sveda/embed/token']),
  ...rulesFor({ admits: ['operator'] }, [...PLATFORM, ...WORKBENCH, ...SEARCHES, READ_CHAT], '/console/operator'),
  ...rulesFor({ admits: DEVELOPERS, owners: ['developer'] }, [...APPS, ...WORKBENCH], '/console/developer'),
  ...rulesFor({ admits: VISITORS, owners: ['visitor'] }, CHAT_API),
  ...rulesFor({ admits: DEVELOPERS.map((who) => `${who}'s playground`), owners: [] }, CHAT_API, '/console/playground'),
  ...rulesFor({}, [
    ['GET /metrics', { admits: ['metrics token'] }],
    ['GET /sveda/embed', { admits: VISITORS, query: (token) => ({ token }) }],
    ['GET /api/v1/app/context', { admits: ['access token'] }],
    ['POST /api/v1/oauth/token', { admits: ['client secret'], body: asClient({ grant_type: 'none' }) }],
    ['POST /api/v1/oauth/revoke', { admits: ['client secret'], body: asClient({ token: 'none' }) }],
    ['GET /console/session', { admits: ['operator', ...DEVELOPERS] }],
    ['POST /console/session', { admits: ['host key'], body: (host_key) => ({ host_key }) }],
    // These take a ticket, in the browser that began.
    ['GET /apps/consent', { admits: [], refusal: 400, query: (ticket) => ({ ticket }) }],
    ['POST /apps/consent', { admits: [], refusal: 400, body: (ticket) => ({ ticket, decision: 'approve' }) }],
  ]),
]);
