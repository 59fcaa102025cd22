import { checkArguments } from '../../tools/arguments.ts';
import type { Catalog, CatalogEntry } from '../../tools/catalog.ts';
import type { AccessState } from '../approvals/access-state.ts';
import { type Authorization, authorize } from '../approvals/authorize.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { untrustedResult } from '../approvals/trust.ts';
import type { Call, CallSource, TrackedCall } from './call.ts';
import { openCard } from './card.ts';
import { repeatDetector } from './repeats.ts';
import { notRun } from './result.ts';
import type { CallScope, ResolvedCall } from './scope.ts';

/** Without `access`, grants and blocks are left out of the decision. */
export function authorizationOf(
  { channel, visitor: { capabilities }, rules, chat, unattended, fromView }: CallScope,
  { tool, source, taint, repeated }: Omit<ResolvedCall, 'call' | 'catalog'>,
  access?: AccessState,
): Authorization {
  return authorize(tool, source, {
    channel,
    capabilities,
    rules,
    taint,
    repeated,
    fromView,
    hadUnknownOutcome: chat.memory.unknownOutcomeTools.includes(tool.name),
    mayRepeat: unattended?.mayRepeat || chat.memory.afterRestore,
    namedByTask: unattended?.namedTools.includes(tool.name),
    blockReason: access?.blockReasonFor(source),
    ...access?.grantsFor(tool, source),
  });
}

/** Closes each new call, opens its card, hands it to the page or allows it. Returns the calls to send now. */
export async function authorizeCalls(
  scope: CallScope,
  catalog: Catalog,
  calls: readonly TrackedCall[],
): Promise<ResolvedCall[]> {
  const { chat, limits } = scope;
  const { taint } = chat.memory;
  const access = await scope.readAccessState(calls.flatMap(({ current }) => catalog.find(current.name)?.source ?? []));
  scope.signal.throwIfAborted();

  const taintedBy = {
    tainted: taint.apps.length > 0 || undefined,
    afterUntrustedText: taint.read.length > 0 || undefined,
  };
  let isRepeat: ReturnType<typeof repeatDetector> | undefined;
  let decided: (readonly [ResolvedCall, Authorization])[] = [];
  for (const [index, call] of calls.entries()) {
    const entry = catalog.find(call.current.name);
    const obstacle = obstacleTo(call.current, entry, index, limits.callsPerStep);
    if (!entry || obstacle) {
      call.settle(notRun(obstacle ?? 'There is no tool with that name.'));
      continue;
    }
    const resolved: ResolvedCall = { ...entry, call, catalog, taint };
    // A search or a script fetches no data itself.
    call.resolve({ ...targetOf(scope, entry), ...(!entry.source.traits.needsNoPermission && taintedBy) });
    let authorization = authorizationOf(scope, resolved, access);
    // A refusal comes first, so that it gives away nothing of the tool's definition.
    if (authorization.kind !== 'refuse') {
      if (!acceptArguments(resolved)) continue;
      isRepeat ??= call.current.readOnly ? undefined : repeatDetector(chat.window);
      resolved.repeated = !call.current.readOnly && isRepeat?.(call.current);
      if (resolved.repeated) authorization = authorizationOf(scope, resolved, access);
    }
    decided.push([resolved, authorization]);
  }
  if (scope.hooks) {
    decided = await Promise.all(
      decided.map(async ([call, first]) => [call, await withHook(scope, call, first)] as const),
    );
    scope.signal.throwIfAborted();
  }

  const allowed: ResolvedCall[] = [];
  const cards: Promise<void>[] = [];
  for (const [resolved, authorization] of decided) {
    const { call, source } = resolved;
    if (authorization.kind === 'refuse') refuse(scope, call, authorization);
    else if (authorization.kind === 'ask') cards.push(openCard(scope, resolved, authorization));
    else {
      call.allow(authorization.reason);
      if (source.call) allowed.push(resolved);
      else if (source.traits.runsScripts) call.pause(Date.now() + limits.approvalLifetimeMs);
      else call.send('in_page');
    }
  }
  await Promise.all(cards);

  // A card must be stored before anyone sees it, and a page's write leaves as soon as the page hears of it.
  const open = calls.map(({ current }) => current).filter(({ state }) => state === 'waiting' || state === 'in_page');
  if (open.length > 0) await chat.save({ durable: open.some((call) => call.state === 'in_page' && !call.readOnly) });
  return allowed;
}

/** Lets the host's hook make a decision stricter. It is shown a script's calls, and not the script. */
export async function withHook(
  { hooks }: CallScope,
  { call, source }: ResolvedCall,
  authorization: Authorization,
): Promise<Authorization> {
  return hooks && !source.traits.runsScripts ? hooks.beforeTool(call.current, authorization) : authorization;
}

function obstacleTo(
  { parentCallId }: Call,
  entry: CatalogEntry | undefined,
  index: number,
  maxCalls: number,
): string | undefined {
  if (!entry) return undefined;
  if (parentCallId) return entry.source.call ? undefined : 'A script cannot call this tool. Call it yourself.';
  return index < maxCalls ? undefined : `One step can make ${maxCalls} calls at most.`;
}

export function targetOf({ rules }: CallScope, { tool, source }: CatalogEntry): Parameters<TrackedCall['resolve']>[0] {
  const { id, name, clientId, connectionId, traits } = source;
  const { kind, alwaysAllow, thirdParty, browserDecides } = traits;
  const stored: CallSource = { id, kind, name, clientId, connectionId, alwaysAllow, thirdParty, browserDecides };
  if (!source.call && !browserDecides && !traits.runsScripts) stored.pageTool = tool.originalName;
  const nameInPage = browserDecides && tool.originalName !== tool.name ? tool.originalName : undefined;
  return {
    source: stored,
    readOnly: tool.mode === 'read',
    nameInPage,
    resultText: untrustedResult(rules, tool, source),
  };
}

/** Closes the call, and returns false, if its arguments do not fit the tool. */
function acceptArguments({ call, tool }: ResolvedCall): boolean {
  const { malformed, input } = call.current;
  const checked = malformed ? { error: malformed } : checkArguments(tool, input);
  call.resolve({ title: tool.title, input: 'error' in checked ? input : checked.input });
  if ('error' in checked) call.settle(notRun(checked.error));
  return !('error' in checked);
}

export function refuse(
  { meter, visitor }: CallScope,
  call: TrackedCall,
  { reason, note }: Authorization & { kind: 'refuse' },
  decision?: Call['decision'],
): void {
  if (reason === 'writes_paused') meter.refused(visitor.tenantId, reason);
  call.settle(notRun(note ? `${REFUSAL_REASONS[reason]} ${note}` : REFUSAL_REASONS[reason]), {
    clearance: reason,
    decision,
  });
}
