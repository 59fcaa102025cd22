import { adviceOn, mayBeTokenCheck } from '../../../tools/mcp/advice.ts';
import type { Tool } from '../../../tools/source.ts';
import { type CallRequest, checkCall } from './call.ts';
import { type Check, checksOf, type OfferedTool, passes, type Report } from './report.ts';
import { type CheckTarget, goodToken, reach, tryListing } from './subject.ts';
import { checkTokens } from './tokens.ts';
import { checkListing, checkSecondListing } from './tools.ts';

/** Checks an app's server by making the requests that Turnpike would. It only lists tools, unless `call` names one to call. */
export async function checkApp(subject: CheckTarget, call?: CallRequest): Promise<Report> {
  const check = checksOf('tools');
  const { listing, error, tookMs } = await tryListing(subject, goodToken(subject));
  if (error) {
    const tokenChecks = error.code === 'source_unauthorized' ? await checkTokens(subject, false) : [];
    const advice = [...adviceOn(error), ...(mayBeTokenCheck(error) ? subject.tokenAdvice : [])];
    return { ...reportOf([check('error', error.code, error.message), ...tokenChecks], []), advice };
  }

  const { offered, checks } = checkListing(listing, subject.limits);
  // The call goes before the bad tokens, which may bring the server down.
  const called = call && (await checkCall(reach(subject, goodToken(subject)), subject.limits, offered, call));
  const tokenChecks = await checkTokens(subject, true);
  const secondChecks = checkSecondListing(listing, await tryListing(subject, goodToken(subject)));
  const speed = check.speed('Listing', tookMs, subject.limits.listTimeoutMs);
  const report = reportOf([speed, ...checks, ...secondChecks, ...tokenChecks, ...(called?.checks ?? [])], offered);
  return called?.result === undefined ? report : { ...report, result: called.result };
}

function reportOf(checks: Check[], offered: readonly Tool[]): Report {
  return { ok: passes(checks), checks, tools: offered.map(viewOf), advice: [] };
}

export function viewOf({ name, originalName, description, inputSchema, mode }: Tool): OfferedTool {
  return { name, original_name: originalName, description, input_schema: inputSchema, read_only: mode === 'read' };
}
