import { isObject, type Json, type JsonObject, nestsDeeperThan } from '../../util/json.ts';
import { readCall } from '../arguments.ts';
import type { ReplyBudget } from '../bounds.ts';
import type { CallPart } from '../model.ts';
import type { OfferedTool } from '../offer.ts';

interface Fragment {
  index: Json | undefined;
  id: string;
  name: string;
  text: string;
}

/** A call being streamed. It tracks the nesting of its arguments, to know in linear time when they are complete. */
class PartialCall implements Fragment {
  index: Json | undefined;
  id = '';
  name = '';
  text = '';
  extraContent: Json | undefined;
  isComplete = false;
  #depth = 0;
  #inString = false;
  #isEscaped = false;
  #lastChar = '';

  /** Whether an opening brace could be the next character of these arguments. */
  get acceptsOpeningBrace(): boolean {
    return this.#inString || ':[,'.includes(this.#lastChar);
  }

  append(text: string): void {
    this.text += text;
    this.#lastChar = text.trimEnd().at(-1) ?? this.#lastChar;
    for (const char of text) {
      if (this.#isEscaped) this.#isEscaped = false;
      else if (char === '\\') this.#isEscaped = true;
      else if (char === '"') this.#inString = !this.#inString;
      else if (!this.#inString && (char === '{' || char === '}')) {
        this.#depth += char === '{' ? 1 : -1;
        this.isComplete = this.#depth === 0;
      }
    }
  }
}

/** Joins fragments into calls. `index` and `id` may each be missing, repeated or new every time, so neither decides alone. */
export class CallJoiner {
  readonly #partials: PartialCall[] = [];
  readonly #tools: OfferedTool<unknown>[];
  readonly #budget: ReplyBudget;

  constructor(tools: OfferedTool<unknown>[], budget: ReplyBudget) {
    this.#tools = tools;
    this.#budget = budget;
  }

  /** Returns whether the fragment added anything. */
  add(raw: JsonObject): boolean {
    const fragment = readFragment(raw);
    const { index, id, name, text } = fragment;
    let partial = this.#find(fragment);
    if (!partial || this.#startsAnother(partial, fragment)) {
      if (!id && !name && !text) return false;
      this.#budget.addPart();
      partial = new PartialCall();
      this.#partials.push(partial);
    }
    const before = partial.id.length + partial.name.length + partial.text.length;
    partial.index ??= index;
    partial.id ||= id;
    if (name !== partial.name) partial.name = name.startsWith(partial.name) ? name : partial.name + name;
    // Some servers open with "{}" before the real arguments; some repeat the whole of them at the end.
    if (partial.text === '{}' && opensObject(text)) partial.text = '';
    if (!(partial.isComplete && (text === partial.text || text === '{}') && partial.text)) partial.append(text);
    if (raw.extra_content && !nestsDeeperThan(raw.extra_content)) {
      partial.extraContent = raw.extra_content;
      this.#budget.addChars(JSON.stringify(raw.extra_content).length);
    }
    const added = partial.id.length + partial.name.length + partial.text.length - before;
    this.#budget.addChars(added);
    return added > 0;
  }

  parts(hitOutputLimit: boolean): CallPart[] {
    const partials = this.#partials.filter((partial) => partial.name || partial.text);
    return partials.map((partial) => {
      const providerData: JsonObject = { callId: partial.id };
      if (partial.extraContent) providerData.extraContent = partial.extraContent;
      return readCall({ ...partial, providerData }, this.#tools, hitOutputLimit && partial === partials.at(-1));
    });
  }

  #find({ index, id, name }: Fragment): PartialCall | undefined {
    const sameIndex =
      index === undefined ? this.#partials : this.#partials.filter((partial) => partial.index === index);
    const found = (id && sameIndex.findLast((partial) => partial.id === id)) || sameIndex.at(-1);
    if (found || name) return found;
    const last = this.#partials.at(-1);
    return last && !last.isComplete && (!id || id === last.id) ? last : undefined;
  }

  #startsAnother(partial: PartialCall, { id, name, text }: Fragment): boolean {
    const hasNewId = id !== '' && partial.id !== '' && id !== partial.id;
    if (!name || !partial.name) return hasNewId && partial.isComplete;
    if (name !== partial.name) return hasNewId || partial.text !== '' || !this.#continuesName(partial.name, name);
    if (hasNewId)
      return partial.isComplete || !partial.text || !text || (opensObject(text) && !partial.acceptsOpeningBrace);
    return partial.isComplete && opensObject(text) && ![partial.text, '{}'].includes(text) && partial.text !== '{}';
  }

  #continuesName(start: string, piece: string): boolean {
    const isOffered = (name: string) => this.#tools.some((tool) => tool.name === name);
    return !(isOffered(start) && isOffered(piece));
  }
}

function opensObject(text: string): boolean {
  return text.trimStart().startsWith('{');
}

function readFragment(raw: JsonObject): Fragment {
  const call = isObject(raw.function) ? raw.function : raw;
  return {
    index: typeof raw.index === 'number' || typeof raw.index === 'string' ? Number(raw.index) : undefined,
    id: typeof raw.id === 'string' || typeof raw.id === 'number' ? String(raw.id) : '',
    name: typeof call.name === 'string' ? call.name : '',
    text: argumentText(call.arguments ?? ''),
  };
}

function argumentText(value: Json): string {
  if (typeof value === 'string') return value;
  // Too deep to serialise safely: any text that is not JSON marks the call as malformed.
  return nestsDeeperThan(value) ? '(nested too deeply)' : JSON.stringify(value);
}
