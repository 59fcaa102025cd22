import { BATCH_SIZE } from '../../src/sdk/client/batches.ts';
import { isWaiting, type Message, type Part, type ToolPart, toolsOf } from '../../src/sdk/client/index.ts';

interface Group {
  type: 'group';
  script?: ToolPart;
  calls: ToolPart[];
}

/** What a message is drawn from. `key` stays the same while the message grows. */
type Block = (Part | Group | { type: 'view'; id: string; call: ToolPart }) & { key: string | number };

/** Where the calls that wait for approval go: on a card each, on one batch card, or among the other calls. */
export type CardLayout = 'each' | 'batch' | 'none';

/** Folds a script's calls under it, and many calls in a row into one group. Cards and questions stay outside. */
export function blocksOf(message: Message, cards: CardLayout): Block[] {
  const scriptIds = new Set(toolsOf(message).map((call) => call.parentCallId));
  const scripts = new Map<string | undefined, Group>();
  const blocks: Block[] = [];
  for (const [index, part] of message.parts.entries()) {
    if (part.type !== 'tool') {
      blocks.push({ ...part, key: index });
      continue;
    }
    const key = part.toolCallId;
    const parent = scripts.get(part.parentCallId);
    const last = blocks.at(-1);
    parent?.calls.push(part);
    if (part.question || (isWaiting(part) && cards === 'each')) blocks.push({ ...part, key });
    else if (parent || (isWaiting(part) && cards === 'batch')) continue;
    else if (scriptIds.has(key)) {
      const group = { type: 'group' as const, key, script: part, calls: [] };
      scripts.set(key, group);
      blocks.push(group);
    } else if (last?.type === 'group' && !last.script) last.calls.push(part);
    else blocks.push({ type: 'group', key, calls: [part] });
    const id = part.result?.view?.id;
    if (id) blocks.push({ type: 'view', key: id, id, call: part });
  }
  return blocks.flatMap((block) =>
    block.type === 'group' && !block.script && block.calls.length < BATCH_SIZE
      ? block.calls.map((call) => ({ ...call, key: call.toolCallId }))
      : block,
  );
}
