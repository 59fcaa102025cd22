import type { AskReason, Decision } from '../../protocol/approvals.ts';
import type { Capabilities } from '../../tools/capabilities.ts';
import type { Source, Tool } from '../../tools/source.ts';
import { type Channel, covers } from '../../tools/traits.ts';
import type { RefusalReason, RunReason } from './reasons.ts';
import { type Rule, ruleFor } from './rules.ts';
import { crossAppReason, type Taint } from './taint.ts';

export type Authorization =
  | { kind: 'run'; reason: RunReason }
  | { kind: 'ask'; reason: AskReason; choices: Decision[] }
  | { kind: 'refuse'; reason: RefusalReason };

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
  /** What the model had read when it made the call. */
  taint?: Taint;
  /** The scheduled task lists this tool, which lifts the cross-app rule and grants nothing. */
  namedByTask?: boolean;
}

type Origin = Pick<Source, 'id' | 'traits' | 'ruleName'>;

const ONCE: Decision[] = ['approve', 'deny'];
const FOR_CHAT: Decision[] = [...ONCE, 'approve_for_chat'];
const ALWAYS: Decision[] = [...FOR_CHAT, 'always_allow'];

/** The one decision on whether a tool may run. Pure; made for the catalog, and again just before a call is sent. */
export function authorize(tool: Tool, source: Origin, input: PolicyInput): Authorization {
  if (source.traits.needsNoPermission) return { kind: 'run', reason: 'read_only' };
  const rule = ruleFor(input.rules, tool, source);
  const refusal = refusalOf(tool, source, input, rule);
  if (refusal) return { kind: 'refuse', reason: refusal };

  const permission = permissionOf(tool, source, input, rule);
  // With no screen, a tool that has no permission of its own is withheld and not waited for.
  if (permission.kind === 'ask' && input.channel !== 'chat') return { kind: 'refuse', reason: 'needs_approval' };
  if (permission.kind === 'ask' && permission.choices === ONCE) return permission;
  if (input.hadUnknownOutcome) return { kind: 'ask', reason: 'unknown_outcome', choices: ONCE };

  const lifted = input.chatGrant === 'valid' || input.namedByTask;
  const crossApp = !lifted && input.taint && crossAppReason(input.taint, tool, { id: source.id, ...source.traits });
  return crossApp && permission.kind === 'run' ? { kind: 'ask', reason: crossApp, choices: FOR_CHAT } : permission;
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
