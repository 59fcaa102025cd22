import { numberCitations, withoutOpenMarker } from '../../protocol/citations.ts';
import { BATCH_SIZE, byOutcome, type Outcome } from '../../sdk/client/batches.ts';
import { type ChatState, type Message, type ToolPart, toolsOf } from '../../sdk/client/index.ts';
import { groupBy } from '../../util/group.ts';
import { isObject } from '../../util/json.ts';
import { cut, oneLine } from '../../util/text.ts';
import { sourceOf } from './card.ts';
import type { Screen, Style } from './screen.ts';

const PREVIEW_CHARS = 200;
const ERROR_CHARS = 1_000;
const PROGRESS_EVERY_MS = 1_000;

const OUTCOMES: Record<NonNullable<ToolPart['result']>['status'], [mark: string, words: string, style: Style]> = {
  ok: ['✓', 'Done', 'green'],
  failed: ['✗', 'Failed', 'red'],
  denied: ['–', 'Rejected', 'dim'],
  not_run: ['–', 'Not run', 'dim'],
  unknown: ['?', 'Outcome unknown, so check before trying again', 'yellow'],
};

const ENDINGS: Partial<Record<NonNullable<Message['status']>, string>> = {
  stopped: 'Stopped.',
  interrupted: 'The answer was interrupted. /retry continues it.',
  length: 'The answer was cut off at its length limit.',
  max_steps: 'The turn reached its limit of steps. /retry continues it.',
};

const COUNTED: Record<Outcome, string> = {
  ok: 'done',
  failed: 'failed',
  unknown: 'unknown',
  denied: 'rejected',
  not_run: 'not run',
  running: 'to go',
  waiting: 'waiting',
};

function preview(input: ToolPart['input']): string {
  const text = JSON.stringify(input);
  return text.length > PREVIEW_CHARS ? `${cut(text, PREVIEW_CHARS)}…` : text;
}

const batchKey = ({ parentCallId, reason }: ToolPart) => parentCallId ?? (reason && 'cards');

/** The calls that are counted and not listed: each script's, by its id, and those of a batch card. */
function batchesOf(message: Message): Map<string | undefined, ToolPart[]> {
  const batches = groupBy(toolsOf(message).filter(batchKey), batchKey);
  if ((batches.get('cards')?.length ?? 0) < BATCH_SIZE) batches.delete('cards');
  return batches;
}

const needsOwnLine = ({ result }: ToolPart) => result?.status === 'failed' || result?.status === 'unknown';

/** Prints what is new in each state of a chat. After a reconnection, a state repeats what was already printed. */
export class Printer {
  readonly #screen: Screen;
  readonly #seen = new WeakSet<object>();
  readonly #printedKeys = new Set<string>();
  /** By message, how much of its text is on the screen. */
  readonly #printedChars = new Map<string, number>();
  #status: ChatState['status'] = 'idle';
  #progressAt = 0;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  print({ messages, notices, error, status }: ChatState): void {
    for (const notice of notices) if (this.#isNew(notice)) this.#screen.line(`! ${notice.message}`, 'yellow');
    for (const message of messages) {
      if (!this.#isNew(message)) continue;
      if (message.role === 'assistant') this.#printAnswer(message);
      // The visitor's own words are on the screen already, unless they come from a stored chat.
      else if (this.#isFirstTime(message.id) && status === 'loading') this.#printUserMessage(message);
    }
    if (error && this.#isNew(error)) this.#screen.line(`Error: ${error.message}`, 'red');
    if (status === 'reconnecting' && this.#status !== status) this.#screen.line('Reconnecting…', 'dim');
    this.#status = status;
  }

  #printUserMessage({ parts }: Message): void {
    const lines = parts.flatMap((part) => (part.type === 'text' ? part.text.split('\n') : []));
    for (const line of lines) this.#screen.line(`> ${line}`, 'bold');
  }

  #printAnswer(message: Message): void {
    const { id, parts, status, citations } = message;
    const batches = batchesOf(message);
    let offset = 0;
    for (const part of parts) {
      if (part.type === 'tool') {
        const batch = batches.get(batchKey(part));
        const calls = batches.get(part.toolCallId);
        // A script's counts belong above its result.
        if (calls && part.result) this.#printCounts(calls);
        if (!batch || needsOwnLine(part)) this.#printCall(part, Boolean(batch));
        if (batch?.at(-1) === part) this.#printCounts(batch);
      } else if (part.type === 'artifact') {
        if (this.#isFirstTime(part.id))
          this.#screen.line(`▤ ${part.title}: a ${part.kind}, which the browser shows`, 'dim');
      } else if (part.type === 'text') {
        const fresh = part.text.slice(Math.max(0, (this.#printedChars.get(id) ?? 0) - offset));
        // Hold back the first half of a surrogate pair, or of a citation, until the rest arrives.
        const isOpen = status === 'streaming' && part === parts.at(-1);
        const whole = isOpen ? withoutOpenMarker(fresh).replace(/[\ud800-\udbff]$/, '') : fresh;
        offset += part.text.length;
        if (!whole) continue;
        this.#screen.prose(numberCitations(whole, citations));
        this.#printedChars.set(id, offset - (fresh.length - whole.length));
      } else if (status === 'streaming' && this.#isFirstTime(`${id} reasoning`)) this.#screen.line('Thinking…', 'dim');
    }
    for (const [index, { ref, title, url }] of (status === 'streaming' ? [] : (citations ?? [])).entries()) {
      if (this.#isFirstTime(`${id} ${ref}`))
        this.#screen.line(`[${index + 1}] ${title}${url ? `: ${url}` : ''}`, 'dim');
    }
    const ending = status && ENDINGS[status];
    if (ending && this.#isFirstTime(`${id} ${status}`)) this.#screen.line(ending, 'yellow');
  }

  #printCounts(calls: ToolPart[]): void {
    const outcomes = byOutcome(calls);
    const counts = outcomes.map(([outcome, { length }]) => `${length} ${COUNTED[outcome]}`).join(', ');
    const running = outcomes.some(([outcome]) => outcome === 'running');
    if (!calls.some((call) => call.result) || (running && Date.now() - this.#progressAt < PROGRESS_EVERY_MS)) return;
    if (!this.#isFirstTime(`${calls[0]?.toolCallId} ${counts}`)) return;
    this.#progressAt = Date.now();
    this.#screen.line(
      `${running ? '…' : '='} ${calls.length} ${calls.length === 1 ? 'call' : 'calls'}: ${counts}`,
      running ? 'dim' : 'bold',
    );
  }

  #printCall(call: ToolPart, isInBatch: boolean): void {
    const { toolCallId, title, input, choices, progress, result } = call;
    if (this.#isFirstTime(toolCallId) && !choices && !isInBatch) {
      this.#screen.line(`→ ${title} (${sourceOf(call)}) ${preview(input)}`, 'dim');
    }
    if (progress && !result && this.#isNew(progress) && Date.now() - this.#progressAt >= PROGRESS_EVERY_MS) {
      this.#progressAt = Date.now();
      const count = progress.total ? `${progress.progress}/${progress.total}` : progress.progress;
      this.#screen.line(`… ${title}: ${count} ${oneLine(progress.message ?? '', PREVIEW_CHARS)}`, 'dim');
    }
    if (!result || !this.#isFirstTime(`${toolCallId} result`)) return;
    const [mark, words, style] = OUTCOMES[result.status];
    const why = result.status !== 'ok' && result.status !== 'denied' && isObject(result.output) && result.output.error;
    this.#screen.line(`${mark} ${words}: ${title}${isInBatch ? ` ${preview(input)}` : ''}`, style);
    if (result.cutFrom)
      this.#screen.line(`    Cut short: the assistant was given the start of ${result.cutFrom} characters.`, 'dim');
    if (why) this.#screen.line(`    ${oneLine(String(why), ERROR_CHARS)}`, style);
    for (const { label, url } of result.renderData?.links ?? []) this.#screen.line(`    ${label}: ${url}`, 'dim');
  }

  #isNew(value: object): boolean {
    return !this.#seen.has(value) && Boolean(this.#seen.add(value));
  }

  #isFirstTime(key: string): boolean {
    return !this.#printedKeys.has(key) && Boolean(this.#printedKeys.add(key));
  }
}
