import { buildCatalog, type Catalog, type CatalogEntry, listSources } from '../../tools/catalog.ts';
import { readable } from '../../util/text.ts';
import { withText } from '../approvals/taint.ts';
import { isFirstParty, untrustedDefinitions } from '../approvals/trust.ts';
import { authorizationOf } from '../calls/authorize-calls.ts';
import type { Turn } from './turn.ts';

/** A third party chooses its own titles, so its name stands beside them. */
const titleOf = ({ tool, source }: CatalogEntry) =>
  readable(tool.title) + (source.traits.thirdParty ? ` (${source.name})` : '');

/** Lists the turn's sources, those in `fresh` past their caches, and tells visitor and model what is missing. */
export async function openCatalog(turn: Turn, fresh: ReadonlySet<string>): Promise<Catalog> {
  const { chat, sources, limits, emit, unattended } = turn;
  const results = await listSources(sources, turn.signal, fresh);
  // In a chat a grant changes only whether a tool asks. Elsewhere it decides whether the tool is offered.
  const access = turn.channel === 'chat' ? undefined : await turn.readAccessState(sources);
  const catalog = buildCatalog(results, {
    permits(entry) {
      const { kind, reason } = authorizationOf(turn, entry, access);
      // A report must not reveal the tools that a rule or a policy hides.
      if (kind === 'refuse' && (reason === 'hidden' || reason === 'outside_policy')) return false;
      unattended?.titles.set(entry.tool.name, titleOf(entry));
      if (kind === 'refuse') unattended?.withheld.push({ tool: entry.tool.name, reason });
      return kind !== 'refuse';
    },
    checksAll: unattended !== undefined,
    mayInstruct: (source) => isFirstParty(turn.rules, source),
    memory: chat.memory,
    embeddings: turn.embeddings,
    limits,
  });

  chat.memory.taint = results
    .flatMap((result) => ('listing' in result ? untrustedDefinitions(result.source) : []))
    .reduce(withText, chat.memory.taint);

  for (const { source, error } of catalog.failures) {
    emit({ type: 'notice', code: error.code, message: error.message });
    turn.meter.sourceUsed(source, error.code, 0);
    unattended?.missing.push({ source: source.name, message: error.message });
  }
  for (const tool of catalog.failures.length === 0 ? (unattended?.expectedTools ?? []) : []) {
    if (catalog.find(tool) && !unattended?.withheld.some((withheld) => withheld.tool === tool)) continue;
    const message = 'The task relies on this tool, which this run could not use.';
    unattended?.missing.push({ source: tool, title: unattended.titles.get(tool) ?? readable(tool), message });
  }
  const missing = catalog.failures.map(
    ({ source, error }) =>
      `The tools of ${source.name} are unavailable. ${error.message} Say so if it affects the answer.`,
  );
  const latest = chat.entries.findLast((entry) => entry.kind === 'user');
  if (latest && missing.join() !== (latest.missing ?? []).join()) {
    latest.missing = missing;
    chat.touch(latest);
  }

  for (const result of results) {
    if (!('listing' in result) || !result.source.onToolDropped) continue;
    for (const { tool, action, message } of result.listing.changes) {
      if (action === 'dropped') result.source.onToolDropped(tool, message);
    }
  }
  for (const { tool, source } of catalog.shadowed) {
    if (source.onToolDropped) source.onToolDropped(tool.name, 'A tool on the server has that name.');
    else turn.log.warn({ source: source.id, tool: tool.name }, 'a tool was left out: another source has its name');
  }
  return catalog;
}
