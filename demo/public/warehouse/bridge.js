/** The dashboard's origin. The browser gives the referrer, whereas anyone can write the `host` in the address. */
const host = URL.parse(document.referrer)?.origin;

const post = (type, fields) => host && parent.postMessage({ type: `salesive:${type}`, ...fields }, host);

function listen(type, listener, options) {
  const heard = ({ source, origin, data }) => source === parent && origin === host && data?.type === `salesive:${type}`;
  addEventListener('message', (event) => heard(event) && listener(event.data), options);
}

/** A token that tells this app's server who has the page open. */
export function pageToken() {
  const requestId = crypto.randomUUID();
  const signal = AbortSignal.timeout(10_000);
  return new Promise((resolve, reject) => {
    signal.onabort = () => reject(new Error('Open this page from the dashboard.'));
    const take = ({ token, error }) => (token ? resolve(token) : reject(new Error(error)));
    listen('session-token', (reply) => reply.requestId === requestId && take(reply), { signal });
    post('get-session-token', { requestId });
  });
}

export function registerTools(tools) {
  listen('mcp-call-tool', async ({ callId, tool, args }) => {
    try {
      const result = await tools.find(({ name }) => name === tool).execute(args);
      post('mcp-tool-result', { callId, result: JSON.stringify(result) });
    } catch (error) {
      post('mcp-tool-result', { callId, error: error.message });
    }
  });
  post('mcp-register-tools', { tools: tools.map(({ execute, ...definition }) => definition) });
}
