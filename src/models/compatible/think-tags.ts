import type { DeltaSink } from '../model.ts';

const OPEN = '<think>';
const CLOSE = '</think>';

/** Servers without a reasoning parser start the text with `<think>…</think>`. This sends that part on as reasoning. */
export class ThinkTags {
  readonly #emit: DeltaSink;
  #state: 'start' | 'inside' | 'after' | 'text' = 'start';
  /** Text that may turn out to be the start of a tag. */
  #buffered = '';

  constructor(emit: DeltaSink) {
    this.#emit = emit;
  }

  feed(delta: string): void {
    if (this.#state === 'text') this.#emit('text', delta);
    else this.#route(delta);
  }

  end(): void {
    if (this.#buffered.trim()) this.#emit(this.#state === 'inside' ? 'reasoning' : 'text', this.#buffered);
  }

  #route(delta: string): void {
    const text = this.#buffered + delta;
    const trimmed = text.trimStart();
    this.#buffered = '';
    if (this.#state === 'inside') this.#readReasoning(text);
    else if (this.#state === 'after') this.#enter(trimmed ? 'text' : 'after', trimmed);
    else if (trimmed.startsWith(OPEN)) this.#enter('inside', trimmed.slice(OPEN.length));
    else if (OPEN.startsWith(trimmed) && text.length < 64) this.#buffered = text;
    else this.#enter('text', text);
  }

  #readReasoning(text: string): void {
    const closeAt = text.indexOf(CLOSE);
    const tagAt = closeAt >= 0 ? closeAt : text.lastIndexOf('<');
    const end = closeAt >= 0 || (tagAt >= 0 && CLOSE.startsWith(text.slice(tagAt))) ? tagAt : text.length;
    if (end > 0) this.#emit('reasoning', text.slice(0, end));
    if (closeAt >= 0) this.#enter('after', text.slice(closeAt + CLOSE.length));
    else this.#buffered = text.slice(end);
  }

  #enter(state: 'inside' | 'after' | 'text', rest: string): void {
    this.#state = state;
    if (rest) this.feed(rest);
  }
}
