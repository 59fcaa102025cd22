import type { SourceError } from '../source.ts';
import { asFailure, type Failure } from './failure.ts';

function remedyFor({ code, status = 0, location }: Failure): string | undefined {
  if (code === 'redirect') return `The server redirects${location ? ` to ${location}` : ''}. Use that URL.`;
  if (code === 'unreachable') return 'Is the server running at this address?';
  if (code === 'timeout')
    return 'The server took the request and never answered. See that its handler ends each response.';
  if (code === 'dropped') return 'The server hung up without an answer. Its log may show a crash.';
  if (code === 'server_error')
    return "The server's handler failed, or a proxy could not reach it. Its log should say which.";
  if (code === 'unauthorized') return 'The server refused a good token. Its log may say why.';
  const isOtherPage = status === 404 || status === 405 || code === 'unreadable';
  return isOtherPage ? "Give the MCP endpoint's whole URL, often ending in /mcp." : undefined;
}

/** What the server's own developer should try when its tools could not be listed. It quotes the server. */
export function adviceOn({ cause }: SourceError): string[] {
  const failure = asFailure(cause);
  return [failure.said && `The server said: ${failure.said}`, remedyFor(failure)].flatMap((line) => line || []);
}

/** Whether the failure may come from how the server checks tokens. A check that throws often shows as a 500. */
export function mayBeTokenCheck({ cause }: SourceError): boolean {
  return ['unauthorized', 'server_error'].includes(asFailure(cause).code);
}
