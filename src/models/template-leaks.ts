import { looksLikeCall, mayStartCall, mentionsCall, readCallMarkup, startsWithCall } from './call-markup.ts';
import { hasContent, textOf } from './history.ts';
import type { CallPart, DeltaSink, Model, ModelReply, ModelRequest } from './model.ts';
import { splitAtClosingTag, ThinkTags } from './think-tags.ts';

const MAX_HELD_CHARS = 64;

/** Models whose last text began with reasoning. Their next text is streamed as reasoning until its closing tag. */
const startsInReasoning = new WeakSet<Model>();

export interface ReadReply extends ModelReply {
  /** The text seems meant as a call, and none was made of it. */
  hasUnmadeCall?: boolean;
}

/**
 * Reads what a server left of its model's template in the text of one reply: reasoning that ends with `</think>`, and
 * calls as markup. Only the start of the text is examined as it streams. After that, deltas pass straight through.
 */
export class TemplateLeaks {
  readonly #model: Model;
  readonly #request: ModelRequest;
  readonly #show: DeltaSink;
  #tags: ThinkTags | undefined;
  #state: 'start' | 'markup' | 'shown' = 'start';
  #held = '';

  constructor(model: Model, request: ModelRequest, show: DeltaSink) {
    this.#model = model;
    this.#request = request;
    this.#show = show;
    if (startsInReasoning.has(model) && !this.#wasGivenClosingTag()) {
      this.#tags = new ThinkTags((type, delta) => (type === 'text' ? this.#hold(delta) : show(type, delta)), true);
    }
  }

  feed(type: 'text' | 'reasoning', delta: string): void {
    if (this.#state === 'shown' || type === 'reasoning') this.#show(type, delta);
    else if (this.#tags) this.#tags.feed(delta);
    else this.#hold(delta);
  }

  /** The reply as it is to be stored. Text that was held back is shown now, unless it turns out to be calls. */
  end(streamed: ModelReply): ReadReply {
    const reply = this.#withReasoningApart(streamed);
    const { tools } = this.#request;
    const text = textOf(reply);
    const hasCalls = reply.parts.some((part) => part.type === 'call');
    const calls =
      !hasCalls && reply.finish === 'stop' && startsWithCall(text.trimStart()) && readCallMarkup(text, tools);
    if (calls && !this.#mayBeQuoted(calls)) {
      return { ...reply, parts: [...reply.parts.filter((part) => part.type !== 'text'), ...calls] };
    }
    if (this.#state !== 'shown' && (this.#held || this.#tags) && text.trim()) this.#show('text', text);
    return !hasCalls && looksLikeCall(text, tools) ? { ...reply, hasUnmadeCall: true } : reply;
  }

  #hold(delta: string): void {
    this.#held += delta;
    if (this.#state === 'markup') return;
    const start = this.#held.trimStart();
    if (startsWithCall(start)) this.#state = 'markup';
    else if (!mayStartCall(start) || this.#held.length > MAX_HELD_CHARS) {
      this.#state = 'shown';
      this.#show('text', this.#held);
    }
  }

  #withReasoningApart(reply: ModelReply): ModelReply {
    const text = textOf(reply);
    if (!text) return reply;
    startsInReasoning.delete(this.#model);
    const split = splitAtClosingTag(text);
    if (!split || reply.parts.some((part) => part.type === 'reasoning' && part.text)) return reply;
    const parts: ModelReply['parts'] = [
      ...reply.parts.filter((part) => part.type === 'reasoning'),
      { type: 'reasoning', text: split.reasoning },
      { type: 'text', text: split.answer },
      ...reply.parts.filter((part) => part.type === 'call'),
    ];
    if (!parts.some(hasContent) || this.#wasGivenClosingTag()) return reply;
    startsInReasoning.add(this.#model);
    return { ...reply, parts };
  }

  /** A quotation need not be exact, so any markup about the same tool counts, also in the model's own code blocks. */
  #mayBeQuoted(calls: readonly CallPart[]): boolean {
    const said = this.#request.messages.flatMap((message) => (message.role === 'assistant' ? textOf(message) : []));
    const examples = said.flatMap((text) => text.split(/`+/).filter((_, index) => index % 2 === 1));
    return [...this.#givenTexts(), ...examples].some((text) => mentionsCall(text, calls));
  }

  #wasGivenClosingTag(): boolean {
    return this.#givenTexts().some((text) => /<\\?\/think>/.test(text));
  }

  /** What the user and the tools wrote. */
  #givenTexts(): string[] {
    return this.#request.messages.flatMap(({ role, parts }) =>
      parts.flatMap((part) => (part.type === 'call' ? part.result.text : role === 'user' ? part.text : [])),
    );
  }
}
