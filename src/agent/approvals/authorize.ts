import type { AskReason, Decision } from '../../protocol/approvals.ts';
import type { Capabilities } from '../../tools/capabilities.ts';
import type { Source, Tool } from '../../tools/source.ts';
import { type Channel, covers } from '../../tools/traits.ts';
import type { RefusalReason, RunReason } from './reasons.ts';
import { actionByRule, type Rule } from './rules.ts';
import { type Holdback, holdbackOf, type Taint, type UntrustedText } from './taint.ts';
import { isFirstParty } from './trust.ts';

export type Authorization =
  | { kind: 'run'; reason: RunReason }
  /** `untrusted` is the text that makes it ask, or that would even with Always allow. `note` is a hook's own words. */
  | { kind: 'ask'; reason: AskReason; choices: Decision[]; untrusted?: readonly UntrustedText[]; note?: string }
  | { kind: 'refuse'; reason: RefusalReason; note?: string };

/** A grant is `stale` when the tool's definition or address has changed since it was given. */
export type GrantState = 'valid' | 'stale' | undefined;

/** What the host has stopped, if anything. */
export type BlockReason = 'visitor_revoked' | 'tenant_suspended' | 'app_unavailable' | 'writes_paused';

export interface PolicyInput {
  channel: Channel;
  capabilities: Capabilities;
  rules: readonly Rule[];
  blockReason?: BlockReason;
  alwaysGrant?: GrantState;
  chatGrant?: GrantState;
  /** An earlier call of this tool in this chat has an unknown outcome. */
  hadUnknownOutcome?: boolean;
  /** The same write has already been made for this message. */
  repeated?: boolean;
  /** What the model had read when it made the call. */
  taint?: Taint;
  /** The scheduled task lists this tool, so untrusted text does not hold it back. That grants nothing. */
  namedByTask?: boolean;
  /** The run may have been made before a restore. */
  mayRepeat?: boolean;
  /** A view asks for the call, and no model. */
  fromView?: boolean;
}

type Origin = Pick<Source, 'id' | 'traits' | 'ruleName'>;

const ONCE: Decision[] = ['approve', 'deny'];
const FOR_CHAT: Decision[] = [...ONCE, 'approve_for_chat'];
const FOR_TASK: Decision[] = [...FOR_CHAT, 'approve_for_task'];
const ALWAYS: Decision[] = [...FOR_CHAT, 'always_allow'];

/** The one decision on whether a tool may run. Pure; made for the catalog, and again just before a call is sent. */
export function authorize(tool: Tool, source: Origin, input: PolicyInput): Authorization {
  if (source.traits.needsNoPermission) return { kind: 'run', reason: 'read_only' };
  const rule = actionByRule(input.rules, source, tool);
  const refusal = refusalOf(tool, source, input, rule);
  if (refusal) return { kind: 'refuse', reason: refusal };

  const permission = permissionOf(tool, source, input, rule);
  // With no screen, a tool that has no permission of its own is withheld and not waited for.
  if (permission.kind === 'ask' && input.channel !== 'chat') return { kind: 'refuse', reason: 'needs_approval' };
  if (input.fromView) return permissionOfView(tool, input, permission);
  const repeatRisk = repeatRiskOf(tool, input);
  if (repeatRisk) return { kind: 'ask', reason: repeatRisk, choices: ONCE };

  const holdback = holdbackFor(tool, source, input, rule);
  if (!holdback) return permission;
  if (permission.kind === 'ask')
    return permission.choices === ALWAYS ? { ...permission, untrusted: holdback.by } : permission;
  // Nobody can answer a card in a workflow step.
  if (input.channel === 'workflow') return { kind: 'refuse', reason: 'needs_approval' };
  const choices = input.channel === 'scheduled' ? FOR_TASK : FOR_CHAT;
  return { kind: 'ask', reason: holdback.reason, choices, untrusted: holdback.by };
}

/**
 * A view is an outsider's code, so only Allow for this chat spares its writes, and its reads that reach outsiders.
 * It has read nothing of the chat, and one that polls repeats itself, so neither taint nor repeats count.
 */
function permissionOfView(tool: Tool, input: PolicyInput, permission: Authorization): Authorization {
  if (input.hadUnknownOutcome) return { kind: 'ask', reason: 'unknown_outcome', choices: ONCE };
  if (permission.kind === 'ask' && permission.choices === ONCE) return permission;
  const isSpared = input.chatGrant === 'valid' || (tool.mode === 'read' && !tool.openWorld);
  return permission.kind === 'run' && isSpared ? permission : { kind: 'ask', reason: 'view_call', choices: FOR_CHAT };
}

function repeatRiskOf(tool: Tool, input: PolicyInput): AskReason | undefined {
  if (input.mayRepeat && tool.mode !== 'read') return 'restored';
  if (input.hadUnknownOutcome) return 'unknown_outcome';
  return input.repeated ? 'repeated_call' : undefined;
}

function holdbackFor(tool: Tool, source: Origin, input: PolicyInput, rule: Rule['action']): Holdback | undefined {
  if (!input.taint || input.chatGrant === 'valid' || input.namedByTask) return undefined;
  const needsNoGrant = rule === 'run' || covers(source.traits.unasked, input.channel, tool);
  return holdbackOf(input.taint, {
    source: source.id,
    tool: tool.name,
    heldBackBy: tool.mode === 'read' ? undefined : needsNoGrant ? 'third_party' : 'unvetted',
    toApp: source.traits.thirdParty === true,
    toThirdParty: !isFirstParty(input.rules, source),
    openWorld: tool.openWorld,
  });
}

function refusalOf(tool: Tool, source: Origin, input: PolicyInput, rule?: Rule['action']): RefusalReason | undefined {
  const writes = tool.mode !== 'read';
  if (input.blockReason && (writes || input.blockReason !== 'writes_paused')) return input.blockReason;
  if (rule === 'hide') return 'hidden';
  if (!source.traits.inPolicy(tool, input.capabilities)) return 'outside_policy';
  return covers(source.traits.offered, input.channel, tool) ? undefined : 'not_on_channel';
}

/** Whether the tool itself may run unasked, before anything that has happened in the chat counts. */
function permissionOf(tool: Tool, { traits }: Origin, input: PolicyInput, rule?: Rule['action']): Authorization {
  if (tool.alwaysAsks) return { kind: 'ask', reason: 'confirmation_required', choices: ONCE };
  if (rule === 'ask') return { kind: 'ask', reason: 'operator_rule', choices: ONCE };
  const unasked = covers(traits.unasked, input.channel, tool);
  if (unasked && tool.mode === 'read') return { kind: 'run', reason: 'read_only' };
  if (input.chatGrant === 'valid') return { kind: 'run', reason: 'allowed_for_chat' };
  if (input.alwaysGrant === 'valid') return { kind: 'run', reason: 'always_allowed' };
  if (rule === 'run') return { kind: 'run', reason: 'operator_rule' };
  if (unasked) return { kind: 'run', reason: 'page_tool' };

  const choices = traits.alwaysAllow ? ALWAYS : FOR_CHAT;
  if (input.alwaysGrant === 'stale' || input.chatGrant === 'stale')
    return { kind: 'ask', reason: 'tool_changed', choices };
  return { kind: 'ask', reason: traits.thirdParty ? 'app_tool' : 'write', choices };
}
