import { ClientError, connectionLost } from '../../src/sdk/client/errors.ts';
import type { Token } from '../../src/sdk/client/index.ts';

/** Turnpike is wherever this script came from, unless the page says otherwise. */
export function defaultOrigin(): string {
  const script = document.querySelector<HTMLScriptElement>('script[src$="/turnpike-chat.js"]');
  return script ? new URL('.', script.src).href : location.origin;
}

export async function fetchSessionToken(url: string): Promise<Token> {
  // Where Rails, Laravel and others put the token that guards a POST.
  const csrf = document.querySelector<HTMLMetaElement>('meta[name="csrf-token"]')?.content;
  const isOwn = new URL(url, document.baseURI).origin === location.origin;
  const headers = { accept: 'application/json', ...(csrf && isOwn && { 'x-csrf-token': csrf }) };
  const response = await fetch(url, { method: 'POST', credentials: 'include', headers }).catch((cause) => {
    throw connectionLost(cause);
  });
  if (response.status >= 500 || response.status === 429) throw connectionLost();
  const refusal = `${url} answered with status ${response.status}.`;
  if (response.status === 401 || response.status === 403) throw new ClientError('unauthorized', refusal);
  if (!response.ok) throw new Error(refusal);
  return response.json();
}
