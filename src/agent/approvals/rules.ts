import { z } from 'zod';
import type { ResultMark, Source, Tool } from '../../tools/source.ts';
import { matches, patternSchema } from '../../util/patterns.ts';

export const ruleSchema = z
  .strictObject({
    source: patternSchema.regex(
      /^(\*|host|page|builtin|files|custom|(server|app|connector):[a-z0-9_*]+)$/,
      'must be host, page, builtin, files, server:<slug>, app:<slug>, connector:<slug>, custom or *',
    ),
    tool: patternSchema.default('*'),
    action: z.enum(['ask', 'run', 'hide']).optional(),
    results: z.enum(['trusted', 'untrusted']).optional(),
  })
  .refine(
    ({ action, results }) => action ?? results,
    'needs an action (ask, run or hide) or results (trusted or untrusted)',
  );

export type Rule = z.output<typeof ruleSchema>;

type Origin = Pick<Source, 'ruleName'> & Partial<Pick<Source, 'traits'>>;

/** Without a tool, only a rule for the whole source covers it. */
function covers(rule: Rule, { ruleName }: Origin, tool?: Tool): boolean {
  if (!matches(rule.source, ruleName)) return false;
  return tool ? matches(rule.tool, tool.originalName) || matches(rule.tool, tool.name) : rule.tool === '*';
}

/** The action of the operator's first rule that has one and covers the tool. */
export function actionByRule(rules: readonly Rule[], source: Origin, tool: Tool): Rule['action'] {
  // An app chooses its tools' names, so a `run` rule covers them only if it was written for that app or for every tool.
  const mayRun = (rule: Rule) =>
    !source.traits?.thirdParty ||
    rule.source === source.ruleName ||
    rule.tool === '*' ||
    rule.tool.startsWith(`${tool.name.split('__', 1)[0]}__`);
  return rules.find((rule) => rule.action && covers(rule, source, tool) && (rule.action !== 'run' || mayRun(rule)))
    ?.action;
}

/** Whether the rules hide every tool that a source could have. */
export function hidesSource(rules: readonly Rule[], ruleName: string): boolean {
  const deciding = rules.find(
    ({ source, tool, action }) => action && matches(source, ruleName) && (action !== 'hide' || tool === '*'),
  );
  return deciding?.action === 'hide';
}

/** The `results` of the first rule that has them. An app is trusted only by a rule that names it, and never through a `*` in `source`. */
export function markByRule(rules: readonly Rule[], source: Origin, tool?: Tool): ResultMark | undefined {
  const mayTrust = (rule: Rule) => !source.traits?.thirdParty || rule.source === source.ruleName;
  return rules.find(
    (rule) => rule.results && covers(rule, source, tool) && (rule.results !== 'trusted' || mayTrust(rule)),
  )?.results;
}
