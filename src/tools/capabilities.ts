import { z } from 'zod';
import { intersect, matches, patternSchema } from '../util/patterns.ts';
import { emptyListAsObject } from '../util/validation.ts';

const MODES = ['read', 'write', 'delete'] as const;
type Mode = (typeof MODES)[number];

const patterns = z.array(patternSchema).max(256).nullish();
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess(emptyListAsObject, z.strictObject(shape));

const toolSections = {
  web: z.boolean().nullish(),
  code: z.boolean().nullish(),
  mcp: section({ allow: patterns, domains: patterns, max_mode: z.enum(MODES).nullish() }).nullish(),
  client: section({ allow: patterns }).nullish(),
};

/** The form shared by a policy in the configuration and the `grants` of a mint. */
export const policySchema = section(toolSections);

/** A policy in the configuration can also limit the models. */
export const namedPolicySchema = section({ ...toolSections, models: z.array(z.string().trim()).min(1).optional() });

export type Policy = z.output<typeof policySchema>;

export type NamedPolicy = z.output<typeof namedPolicySchema>;

export type Capabilities =
  | { restricted: false }
  | {
      restricted: true;
      web: boolean;
      code: boolean;
      /** No `domains` means any. */
      mcp: { allow: string[]; domains: string[]; max_mode: Mode | null };
      client: { allow: string[] };
    };

/** What a policy sees of a tool. */
export interface PolicyTool {
  readonly name: string;
  readonly originalName: string;
  readonly domain: string;
  readonly mode: Mode;
}

/** Whether the `mcp` section allows a tool, by the name that the model knows. */
export function allowsServerTool(tool: PolicyTool, capabilities: Capabilities): boolean {
  if (!capabilities.restricted) return true;
  const { allow, domains, max_mode } = capabilities.mcp;
  return (
    allow.some((pattern) => matches(pattern, tool.name)) &&
    (domains.length === 0 || domains.some((domain) => matches(domain, tool.domain))) &&
    !exceedsMode(tool.mode, max_mode)
  );
}

function exceedsMode(mode: Mode, maxMode: Mode | null | undefined): boolean {
  return maxMode != null && MODES.indexOf(mode) > MODES.indexOf(maxMode);
}

/** What a token may use. The policy is the ceiling, and grants can only lower it. */
export function capabilitiesOf(policy: Policy | undefined, grants: Policy | undefined): Capabilities {
  const ceiling = policy ?? grants;
  if (!ceiling) return { restricted: false };
  const narrower = policy && grants;
  const narrow = (allowed: string[], by: string[] | null | undefined) =>
    by?.length ? intersect(allowed, by) : allowed;

  const ceilingDomains = ceiling.mcp?.domains?.length ? ceiling.mcp.domains : ['*'];
  const domains = narrow(ceilingDomains, narrower?.mcp?.domains);
  const [ceilingMode, narrowerMode] = [ceiling.mcp?.max_mode, narrower?.mcp?.max_mode];
  return {
    restricted: true,
    web: ceiling.web === true && narrower?.web !== false,
    code: policy?.code === true && narrower?.code !== false,
    mcp: {
      // An empty list of domains would read as "any", so having none in common allows no tool.
      allow: domains.length === 0 ? [] : narrow(ceiling.mcp?.allow ?? [], narrower?.mcp?.allow),
      domains: domains.includes('*') ? [] : domains,
      max_mode: (ceilingMode && !exceedsMode(ceilingMode, narrowerMode) ? ceilingMode : narrowerMode) ?? null,
    },
    client: { allow: narrow(ceiling.client?.allow ?? [], narrower?.client?.allow) },
  };
}
