// A chat stores its calls but not its tools' definitions, so a case takes what its visitor is offered now.

import type { VisitorRef } from '../../protocol/visitor.ts';
import type { Runtime } from '../../server/runtime.ts';
import { listSources } from '../../tools/catalog.ts';
import { BUILTIN } from '../../tools/functions/source.ts';
import type { Source, Tool } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import type { Visitor } from '../identity/visitor.ts';
import type { CaseInput, CaseTool } from './case.ts';

export type SetupServices = Pick<Runtime, 'visitors' | 'authority' | 'sourcesFor' | 'settings'>;

interface Setup {
  visitor?: Visitor;
  fields: Pick<CaseInput, 'visitor' | 'tenantInstructions' | 'serverInstructions'>;
  tools: CaseTool[];
  /** What could not be found out. */
  gaps: string[];
}

/** The host is asked for new tokens only if those of the last mint have expired. */
async function visitorNow({ visitors, authority }: SetupServices, ref: VisitorRef): Promise<Visitor> {
  const { visitor } = await visitors.withoutToken(ref);
  if (visitor.hostServer !== 'expired' && visitor.hostApi !== 'expired') return visitor;
  return (await authority(ref, { channel: 'workflow' })).visitor;
}

function definitionOf(tool: Tool, source: Source): CaseTool {
  const { name, title, description, inputSchema, resultMark } = tool;
  const flags = { readOnly: tool.mode === 'read', openWorld: tool.openWorld, alwaysAsks: tool.alwaysAsks };
  const setFlags = Object.fromEntries(Object.entries(flags).filter(([, isSet]) => isSet));
  return { name, source: source.ruleName, ...setFlags, results: resultMark, title, description, inputSchema };
}

export async function currentSetup(
  services: SetupServices,
  ref: VisitorRef,
  chatId: string,
  signal: AbortSignal,
): Promise<Setup> {
  const visitor = await visitorNow(services, ref).catch((error) => {
    if (error instanceof TurnpikeError && error.code !== 'store_unavailable') return error;
    throw error;
  });
  if (visitor instanceof TurnpikeError) return { fields: {}, tools: [], gaps: [visitor.message] };

  const sources = await services.sourcesFor(visitor, { chatId, channel: 'chat', onNotice() {} });
  const results = await listSources(sources, signal, new Set());
  const listed = results.filter((result) => 'listing' in result);
  // Turnpike's own tools come from the configuration under test, so that turning one off has its effect.
  const isOwn = (tool: Tool, source: Source) =>
    source.ruleName === BUILTIN.ruleName && !services.settings.tools.some(({ name }) => name === tool.originalName);
  const tools = listed.flatMap(({ source, listing }) =>
    listing.tools
      .filter((tool) => !isOwn(tool, source) && source.traits.inPolicy(tool, visitor.capabilities))
      .map((tool) => definitionOf(tool, source)),
  );
  const { role, name, ownInstructions: instructions, notes } = visitor;
  const fields = {
    visitor: { role, name, instructions, notes: notes?.map(({ text }) => text) },
    tenantInstructions: visitor.instructions,
    serverInstructions: listed.find(({ source }) => source.ruleName === 'host')?.listing.instructions,
  };
  const gaps = results.flatMap((result) => ('error' in result ? oneLine(result.error.message, 200) : []));
  return { visitor, fields, tools, gaps };
}
