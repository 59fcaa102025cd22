import type { ChatState, Message, ToolPart } from '../../sdk/client/index.ts';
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

/** Prints what is new in each state of a chat. A state can repeat the past, as after a reconnection. */
export class Printer {
  readonly #screen: Screen;
  readonly #seen = new WeakSet<object>();
  readonly #said = new Set<string>();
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
      if (message.role === 'assistant') this.#answer(message);
      // The visitor's own words are on the screen already, unless they come from a stored chat.
      else if (this.#once(message.id) && status === 'loading') this.#question(message);
    }
    if (error && this.#isNew(error)) this.#screen.line(`Error: ${error.message}`, 'red');
    if (status === 'reconnecting' && this.#status !== status) this.#screen.line('Reconnecting…', 'dim');
    this.#status = status;
  }

  #question({ parts }: Message): void {
    const lines = parts.flatMap((part) => (part.type === 'text' ? part.text.split('\n') : []));
    for (const line of lines) this.#screen.line(`> ${line}`, 'bold');
  }

  #answer({ id, parts, status }: Message): void {
    let offset = 0;
    for (const part of parts) {
      if (part.type === 'tool') this.#call(part);
      else if (part.type === 'text') {
        const fresh = part.text.slice(Math.max(0, (this.#printedChars.get(id) ?? 0) - offset));
        // Half of a character waits for its other half.
        const whole = status === 'streaming' && part === parts.at(-1) ? fresh.replace(/[\ud800-\udbff]$/, '') : fresh;
        offset += part.text.length;
        if (!whole) continue;
        this.#screen.prose(whole);
        this.#printedChars.set(id, offset - (fresh.length - whole.length));
      } else if (status === 'streaming' && this.#once(`${id} reasoning`)) this.#screen.line('Thinking…', 'dim');
    }
    const ending = status && ENDINGS[status];
    if (ending && this.#once(`${id} ${status}`)) this.#screen.line(ending, 'yellow');
  }

  #call(call: ToolPart): void {
    const { toolCallId, title, input, choices, progress, result } = call;
    if (this.#once(toolCallId) && !choices) {
      const text = JSON.stringify(input);
      const preview = text.length > PREVIEW_CHARS ? `${cut(text, PREVIEW_CHARS)}…` : text;
      this.#screen.line(`→ ${title} (${sourceOf(call)}) ${preview}`, 'dim');
    }
    if (progress && !result && this.#isNew(progress) && Date.now() - this.#progressAt >= PROGRESS_EVERY_MS) {
      this.#progressAt = Date.now();
      const count = progress.total ? `${progress.progress}/${progress.total}` : progress.progress;
      this.#screen.line(`… ${title}: ${count} ${oneLine(progress.message ?? '', PREVIEW_CHARS)}`, 'dim');
    }
    if (!result || !this.#once(`${toolCallId} result`)) return;
    const [mark, words, style] = OUTCOMES[result.status];
    const why = result.status !== 'ok' && result.status !== 'denied' && isObject(result.output) && result.output.error;
    this.#screen.line(`${mark} ${words}: ${title}`, style);
    if (why) this.#screen.line(`    ${oneLine(String(why), ERROR_CHARS)}`, style);
    for (const { label, url } of result.renderData?.links ?? []) this.#screen.line(`    ${label}: ${url}`, 'dim');
  }

  #isNew(value: object): boolean {
    return !this.#seen.has(value) && Boolean(this.#seen.add(value));
  }

  #once(key: string): boolean {
    return !this.#said.has(key) && Boolean(this.#said.add(key));
  }
}
