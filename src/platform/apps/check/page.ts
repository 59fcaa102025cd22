import type { IncomingHttpHeaders } from 'node:http';
import { request } from '../../../infra/egress/clients.ts';
import { type Egress, EgressError, type Reach } from '../../../infra/egress/index.ts';
import { untilAborted } from '../../../util/abort.ts';
import { whyUnanswered } from '../../outbox/post.ts';
import { type Check, checksOf } from './report.ts';

const check = checksOf('page');

/** The header that keeps every other site from framing the page, if one does. Browsers obey a policy first. */
function framingBan(headers: IncomingHttpHeaders): string | undefined {
  const ancestors = /(?:^|[;,])\s*frame-ancestors\b([^;,]*)/i.exec(String(headers['content-security-policy']))?.[1];
  if (ancestors === undefined)
    return /deny|sameorigin/i.test(String(headers['x-frame-options'])) ? 'X-Frame-Options' : undefined;
  return ancestors.replace(/'(?:none|self)'/gi, '').trim() === '' ? 'frame-ancestors' : undefined;
}

function judge(status: number, headers: IncomingHttpHeaders): Check {
  const answered = `The app's page answered HTTP ${status}`;
  // A page may well want a sign-in, or the parameters that its frame adds.
  if (status >= 300 && status < 404) return check('untested', 'page_unseen', `${answered}. Open it in the playground.`);
  if (status >= 404) return check('error', 'page_failed', `${answered}. Check its URL, and its server's log.`);
  const ban = framingBan(headers);
  if (!ban) return check('ok', 'page_framing', "The app's page loads, and may be framed.");
  const remedy = "Send a Content-Security-Policy whose frame-ancestors names the product's origin.";
  return check('error', 'page_framing', `The app's page cannot be shown: its ${ban} forbids framing. ${remedy}`);
}

/** Asks for the app's page with no credential, and reads only its headers. */
export async function checkPage(egress: Egress, url: string, reach: Reach, timeoutMs: number): Promise<Check> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const sent = request(url, { signal, dispatcher: egress.dispatcher(reach, 'brief') });
    const { statusCode, headers, body } = await untilAborted(sent, signal);
    body.on('error', () => {}).destroy();
    return judge(statusCode, headers);
  } catch (error) {
    const problem = `The app's page ${whyUnanswered(error, signal)}.`;
    // The developer's browser can load a page on their own machine, which Turnpike may not ask for.
    if (error instanceof EgressError && reach === 'development') {
      return check('untested', 'page_unseen', `${problem} Open it in the playground.`);
    }
    return check('error', 'page_failed', `${problem} Is the server running at this address?`);
  }
}
