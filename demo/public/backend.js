const query = new URLSearchParams(location.search);

/** The address says who is signed in. A real site would have a session. */
const user = Object.fromEntries([...query].filter(([key]) => key === 'shop' || key === 'role'));

async function send(method, path, body) {
  const request = body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(path, { method, ...request }).catch(() => undefined);
  if (!response || response.status === 503)
    throw new Error('The demo is not running. Start it again, and this page carries on.');
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

export const readShop = () => send('GET', `/api/dashboard?${new URLSearchParams(user)}`);

/** Without the reply's `origin`, since the page may be open at localhost, and its policy allows its own origin alone. */
export const mintToken = async () => ({ ...(await send('POST', '/api/token', user)), origin: undefined });

export const developerLink = () => send('POST', '/api/developer', user);

export const vouch = (consent_request, shop, role) => send('POST', '/api/consent', { consent_request, shop, role });

export const setInstalled = (slug, installed) => send(installed ? 'PUT' : 'DELETE', `/api/apps/${slug}`, user);
