// What a host's developer needs to know of their own tools, whether those come from a document or from an MCP server.
import { authorize } from '../../agent/approvals/authorize.ts';
import type { Rule } from '../../agent/approvals/rules.ts';
import { untrustedResult } from '../../agent/approvals/trust.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import { viewOf } from '../../platform/apps/check/check.ts';
import { type Check, checksOf, type OfferedTool } from '../../platform/apps/check/report.ts';
import { withinBudget } from '../../tools/budget.ts';
import type { Listing, Source, Tool } from '../../tools/source.ts';

const check = checksOf('tools');
const NAMED_TOOLS = 8;
/** A name's first word, or its second after a noun such as `repo`. */
const SOUNDS_LIKE_WRITE = /^(\w+ )?(add|cancel|create|delete|log ?out|remove|reset|revoke|send|set|sign ?out|update)\b/;
const SOUNDS_LIKE_READ = /^(\w+ )?(find|get|list|query|search)\b/;

export interface HostTool extends OfferedTool {
  asks: boolean;
  results: 'trusted' | 'untrusted' | 'unmarked';
}

/** How this kind of source marks a tool, in the words of the advice. */
export interface Marks {
  readOnly: string;
  write: string;
  trusted: string;
}

export function checkHostTools(
  source: Source,
  { tools, changes }: Listing,
  { rules, limits, marks }: { rules: readonly Rule[]; limits: SourceLimits; marks: Marks },
): { tools: HostTool[]; checks: Check[] } {
  const decide = (tool: Tool) =>
    authorize(tool, source, { channel: 'chat', capabilities: { restricted: false }, rules });
  const offered = tools.filter((tool) => decide(tool).kind !== 'refuse');
  const views = offered.map((tool): HostTool => {
    const text = untrustedResult(rules, tool, source);
    const results = text === null ? 'trusted' : text.level === 'unvetted' ? 'unmarked' : 'untrusted';
    return { ...viewOf(tool), asks: decide(tool).kind === 'ask', results };
  });

  function warnOf(code: string, applies: (tool: HostTool) => boolean, what: string, advice: string): Check[] {
    const names = views.filter(applies).map(({ name }) => name);
    const more = names.length > NAMED_TOOLS ? ` and ${names.length - NAMED_TOOLS} more` : '';
    const message = `${what}: ${names.slice(0, NAMED_TOOLS).join(', ')}${more}. ${advice}`;
    return names.length > 0 ? [check('warning', code, message)] : [];
  }
  const wordsOf = ({ name }: HostTool) => name.replace(/(?<=[a-z])(?=[A-Z])|[_-]+/g, ' ').toLowerCase();
  const soundsLike = (pattern: RegExp, other: RegExp) => (tool: HostTool) =>
    pattern.test(wordsOf(tool)) && !other.test(wordsOf(tool));
  const [likeWrite, likeRead] = [
    soundsLike(SOUNDS_LIKE_WRITE, SOUNDS_LIKE_READ),
    soundsLike(SOUNDS_LIKE_READ, SOUNDS_LIKE_WRITE),
  ];

  const asking = views.filter(({ asks }) => asks).length;
  const bytes = offered.reduce((sum, tool) => sum + tool.bytes, 0);
  const fits = withinBudget(offered, limits).length === offered.length;
  const size = `Tools: ${offered.length}, of ${bytes} bytes. ${fits ? 'The model sees them all' : 'They wait behind search'}.`;
  const checks = [
    offered.length > 0 ? check('ok', 'size', size) : check('error', 'no_tools', 'The model would be offered no tool.'),
    check('ok', 'asks', `Run unasked: ${offered.length - asking}. Ask first: ${asking}.`),
    ...warnOf(
      'may_write',
      (tool) => tool.read_only && likeWrite(tool),
      'Read-only, but named like a write',
      `If one changes something, give it ${marks.write}.`,
    ),
    ...warnOf(
      'may_read',
      (tool) => !tool.read_only && likeRead(tool),
      'A write, but named like a read',
      `If one changes nothing, give it ${marks.readOnly}.`,
    ),
    ...warnOf(
      'unmarked',
      ({ results }) => results === 'unmarked',
      'Unmarked results',
      `After one, Always allow asks again in that chat. Where no outsider wrote what comes back, add ${marks.trusted}.`,
    ),
    ...changes.map(check.change),
  ];
  return { tools: views, checks };
}
