import { type Json, type JsonObject, MAX_JSON_DEPTH, nestsDeeperThan, parseJson } from '../../util/json.ts';
import { quoteInexactNumbers } from '../../util/numbers.ts';
import type { CallOutcome, Tool } from '../source.ts';
import { blockText, isForScreen, mediaIn, withBlocks } from './blocks.ts';
import { leavesOutcomeOpen } from './effect.ts';
import { takeMedia } from './media.ts';
import type { Operation } from './operation.ts';
import { sanitize, sanitizeText } from './sanitize.ts';

/** A result with no type is complete. */
export const isUnfinished = (resultType: Json | undefined) =>
  typeof resultType === 'string' && resultType !== 'complete';

/** Turns the result of `tools/call` into what the model is given, forgiving any shape whose meaning is clear. */
export async function readResult(
  result: JsonObject,
  tool: Tool,
  { secrets, context }: Operation,
): Promise<CallOutcome> {
  const { resultType, isError, content, structuredContent, _meta, ...rest } = result;
  if (isUnfinished(resultType)) {
    return { kind: 'lost', error: 'The server accepted the call, but did not answer with its result.' };
  }
  const clean = (value: Json) => sanitize(value, secrets, MAX_JSON_DEPTH);
  const given = [content ?? []].flat().filter((block) => block !== null && !isForScreen(block));
  const textOf = (blocks: Json[]) => blocks.map((block) => blockText(block, clean)).join('\n\n');
  const data = structuredContent ?? (Object.keys(rest).length > 0 && given.length === 0 ? rest : undefined);

  if (isError === true || isError === 'true' || isError === 1) {
    const reason = sanitizeText(textOf(given), secrets).trim() || (data !== undefined && JSON.stringify(clean(data)));
    const error = reason || 'The tool reported a failure and gave no reason.';
    return { kind: tool.mode !== 'read' && leavesOutcomeOpen(error, _meta) ? 'lost' : 'failed', error };
  }
  const { thirdParty, relaysContent } = context.server.traits;
  const { blocks, ...media } = thirdParty && !relaysContent ? { blocks: given } : await takeMedia(given, secrets);
  // Some SDKs always send `structuredContent`, empty if the tool gave only text.
  const isPlaceholder = typeof data === 'object' && blocks.length > 0 && Object.keys(data).length === 0;
  const omitted = [...new Set(blocks.flatMap((block) => mediaIn(block)?.kind ?? []))];
  const ok = (value: Json): CallOutcome => ({
    kind: 'ok',
    value: clean(value),
    ...(omitted.length > 0 && { omitted }),
    ...media,
  });
  if (data !== undefined && !isPlaceholder) return ok(withBlocks(data, blocks, clean));
  if (blocks.length === 0) return ok({ success: true, data: null });
  return ok(blocks.length === 1 ? parseWithoutLoss(textOf(blocks)) : textOf(blocks));
}

/** An object or array written as JSON becomes one. Anything else stays text: "1.10" may be a version. */
function parseWithoutLoss(text: string): Json {
  const value = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  return value === undefined || nestsDeeperThan(value) || quoteInexactNumbers(text) !== text ? text : value;
}
