import type { DeltaSink } from './model.ts';

const OPEN = '<think>';
const CLOSE = '</think>';

/** Servers without a reasoning parser start the text with `<think>…</think>`. This sends that part on as reasoning. */
export class ThinkTags {
  readonly #emit: DeltaSink;
  #state: 'start' | 'inside' | 'after' | 'text';
  /** Text that may turn out to be the start of a tag. */
  #buffered = '';

  /** `isOpen` is for a model whose template writes the opening tag, so that its text starts inside the reasoning. */
  constructor(emit: DeltaSink, isOpen = false) {
    this.#state = isOpen ? 'inside' : 'start';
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

/**
 * Splits a whole reply at a closing tag, with or without the opening one. Undefined if the text only speaks of the
 * tag: in code, in quotes, between the words of a sentence, or after an opening tag that does not start it.
 */
export function splitAtClosingTag(text: string): { reasoning: string; answer: string } | undefined {
  const closeAt = text.indexOf(CLOSE);
  if (closeAt < 0) return undefined;
  const before = text.slice(0, closeAt).replace(/^\s*<think>/, '');
  const after = text.slice(closeAt + CLOSE.length);
  const isQuoted = isInCode(before) || (/["'“‘(]$/.test(before) && /^["'”’)]/.test(after));
  const isInSentence = /[^.!?\s] $/.test(before.slice(-2)) && /^[ .,;:]/.test(after);
  if (isQuoted || isInSentence || before.includes(OPEN)) return undefined;
  return { reasoning: before.trim(), answer: after.trimStart() };
}

/** Whether what follows this Markdown is inside a code span or a fence. */
export function isInCode(before: string): boolean {
  return (before.match(/`+/g)?.length ?? 0) % 2 === 1;
}
