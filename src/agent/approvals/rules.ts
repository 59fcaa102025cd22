import { z } from 'zod';
import type { Source, Tool } from '../../tools/source.ts';
import { matches, patternSchema } from '../../util/patterns.ts';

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
export function ruleFor(
  rules: readonly Rule[],
  tool: Tool,
  { ruleName, traits }: Pick<Source, 'ruleName' | 'traits'>,
): Rule['action'] | undefined {
  if (rules.length === 0) return undefined;
  const slug = tool.name.split('__', 1)[0];
  const covers = (rule: Rule) =>
    matches(rule.source, ruleName) && (matches(rule.tool, tool.originalName) || matches(rule.tool, tool.name));
  // An app chooses its tools' names, so a `run` rule covers them only if it was written for that app or for every tool.
  const meantForThisApp = (rule: Rule) =>
    rule.source === ruleName || rule.tool === '*' || rule.tool.startsWith(`${slug}__`);
  return rules.find((rule) => covers(rule) && (!traits.thirdParty || rule.action !== 'run' || meantForThisApp(rule)))
    ?.action;
}
