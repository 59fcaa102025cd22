import { labelsFor, summaryOf } from '../../tools/card-text.ts';
import type { Catalog, CatalogEntry } from '../../tools/catalog.ts';
import type { Preview, Tool } from '../../tools/source.ts';
import type { JsonObject } from '../../util/json.ts';
import { bindingOf } from '../approvals/access-state.ts';
import { type Authorization, authorize } from '../approvals/authorize.ts';
import { actionByRule } from '../approvals/rules.ts';
import type { UntrustedText } from '../approvals/taint.ts';
import { isFirstParty } from '../approvals/trust.ts';
import type { Card } from './call.ts';
import { notRun } from './result.ts';
import type { CallScope, ResolvedCall } from './scope.ts';

/** A card names the latest of the untrusted texts. */
const MAX_NAMED_TEXTS = 8;

const labelsOf = (texts: readonly UntrustedText[]) =>
  [...new Set(texts.map(({ label }) => label))].slice(-MAX_NAMED_TEXTS);

/** The card opens only once its source has described the call, so no save can store it without its details. */
export async function openCard(
  scope: CallScope,
  { call, tool, source, catalog }: ResolvedCall,
  { reason, choices, untrusted = [], note }: Omit<Authorization & { kind: 'ask' }, 'kind'>,
): Promise<void> {
  const { visitor, limits, signal, meter } = scope;
  let preview: Preview | undefined;
  try {
    preview = await source.preview?.(tool, call.current.input, {
      signal,
      untrustedText: labelsOf(scope.chat.memory.taint.read),
      grantedTools: () => grantedTools(scope, catalog),
    });
  } catch (error) {
    if (signal.aborted) return call.settle(notRun('The turn ended before the user was asked.'));
    return call.settle(notRun(error instanceof Error ? error.message : String(error)), {}, true);
  }
  if (preview?.input) call.resolve({ input: preview.input });

  const labels = labelsOf(untrusted);
  const expiresAt = Date.now() + limits.approvalLifetimeMs;
  const wording = wordingOf(scope, { tool, source }, call.current.input, preview);
  const card = { ...wording, reason, choices, binding: bindingOf(tool, source), epoch: visitor.epoch, expiresAt };
  const details = note ? [note, ...(preview?.details ?? [])] : preview?.details;
  call.ask(labels.length > 0 ? { ...card, untrustedText: labels } : card, details);
  if (reason !== 'untrusted_text') return;
  for (const name of new Set(untrusted.flatMap(({ unmarked }) => unmarked ?? []))) meter.unmarkedToolCausedCard(name);
}

function wordingOf(
  { reader, rules }: CallScope,
  { tool, source }: CatalogEntry,
  input: JsonObject,
  preview?: Preview,
): Pick<Card, 'summary' | 'labels'> {
  const labels = { ...labelsFor(tool.inputSchema, input, reader), ...preview?.labels };
  const summary = summaryOf(tool.preview ?? [], input, labels);
  if (!summary) return { labels };
  return { labels, summary: isFirstParty(rules, source) ? summary : `${source.name} says: ${summary}` };
}

/** The tools that this visitor's scheduled runs may use under Always allow or a `run` rule. */
async function grantedTools(
  { visitor: { capabilities }, rules, readAccessState }: CallScope,
  catalog: Catalog,
): Promise<Tool[]> {
  const entries = catalog.all();
  const access = await readAccessState([...new Set(entries.map(({ source }) => source))]);
  return entries.flatMap(({ tool, source }) => {
    const { alwaysGrant } = access.grantsFor(tool, source);
    const isGranted = source.call && (alwaysGrant === 'valid' || actionByRule(rules, source, tool) === 'run');
    return isGranted &&
      authorize(tool, source, { channel: 'scheduled', capabilities, rules, alwaysGrant }).kind === 'run'
      ? tool
      : [];
  });
}
