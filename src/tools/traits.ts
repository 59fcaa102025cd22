import type { SourceKind } from '../protocol/sources.ts';
import type { Capabilities, PolicyTool } from './capabilities.ts';

/** Where a turn runs: with its visitor at the screen, as a scheduled task, or as a step of the host's workflow. */
export type Channel = 'chat' | 'scheduled' | 'workflow';

/** For each channel: only the read-only tools, or all of them. A channel that is left out gets none. */
export type ToolsByChannel = Partial<Record<Channel, 'reads' | 'all'>>;

/** How the rest of Turnpike treats a kind of source. Each kind declares its own, beside its code. */
export interface SourceTraits {
  /** A label for events, cards and the audit record. Nothing may branch on it. */
  readonly kind: SourceKind;
  /** The tools that may be offered. */
  readonly offered: ToolsByChannel;
  /** The tools that run with no grant. */
  readonly unasked: ToolsByChannel;
  /** Whom Always allow covers. Without it, cards do not offer Always allow. */
  readonly alwaysAllow?: 'visitor' | 'installation';
  /** Whether a token's policy allows the tool. */
  inPolicy(tool: PolicyTool, capabilities: Capabilities): boolean;
  /** Past the host's budget, `searchable` tools wait behind search. `shared` tools split the apps' budget fairly. */
  readonly budget?: 'searchable' | 'shared';
  /** What its results count as, unless they are marked. */
  readonly results: 'trusted' | 'unvetted' | 'third_party';
  /** An outsider runs it, so its names, `_meta` and instructions are not believed. */
  readonly thirdParty?: boolean;
  /** A third party that passes on what others wrote or drew: its results hold back its own tools, and may hold images. */
  readonly relaysContent?: boolean;
  /** Nobody has reviewed its tools' definitions, so they are third-party text. */
  readonly unreviewed?: boolean;
  /** It only leads to other tools, which are authorized themselves. No policy or rule needs to name it. */
  readonly needsNoPermission?: boolean;
  /** Its tool is a script, which the turn runs itself, and which can wait for the cards of its own calls. */
  readonly runsScripts?: boolean;
  /** Its results hold `data.passages`, which the model may cite. */
  readonly citable?: boolean;
  /** It changes nothing and reaches nothing outside Turnpike, so `turnpike eval` runs it for real. */
  readonly selfContained?: boolean;
  /** Its calls go over the network, and are counted in the metrics. */
  readonly remote?: boolean;
  /** It is sent the trace id, which would let any other party match up its calls. */
  readonly joinsTraces?: boolean;
  /** The browser runs its tools, and may also put their cards to the visitor itself. */
  readonly browserDecides?: boolean;
}

export const READS_EVERYWHERE: ToolsByChannel = { chat: 'reads', scheduled: 'reads', workflow: 'reads' };

export function covers(tools: ToolsByChannel, channel: Channel, { mode }: Pick<PolicyTool, 'mode'>): boolean {
  return tools[channel] === 'all' || (tools[channel] === 'reads' && mode === 'read');
}
