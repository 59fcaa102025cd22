import { z } from 'zod';
import { matches, patternSchema } from '../identity/patterns.ts';
import type { SourceKind, Tool } from '../tools/source.ts';

export const ruleSchema = z.strictObject({
  source: patternSchema.regex(
    /^(\*|host|page|builtin|(server|app):[a-z0-9_*]+)$/,
    'must be host, page, builtin, server:<slug>, app:<slug> or *',
  ),
  tool: patternSchema.default('*'),
  action: z.enum(['ask', 'run', 'hide']),
});

export type Rule = z.output<typeof ruleSchema>;

/** The action of the operator's first rule that covers the tool. */
export function ruleFor(rules: readonly Rule[], tool: Tool, kind: SourceKind): Rule['action'] | undefined {
  if (rules.length === 0) return undefined;
  const source = kind === 'server' || kind === 'app' ? `${kind}:${tool.name.split('__', 1)[0]}` : kind;
  return rules.find(
    (rule) => matches(rule.source, source) && (matches(rule.tool, tool.originalName) || matches(rule.tool, tool.name)),
  )?.action;
}
