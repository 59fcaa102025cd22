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

/** A call being streamed. It follows the nesting of its arguments, so as to know in linear time when they are whole. */
class Draft implements Fragment {
  index: Json | undefined;
  id = '';
  name = '';
  text = '';
  extraContent: Json | undefined;
  isWhole = false;
  #depth = 0;
  #inString = false;
  #isEscaped = false;
  #lastChar = '';

  /** Whether an opening brace could be the next character of these arguments. */
  get takesBrace(): boolean {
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
        this.isWhole = this.#depth === 0;
      }
    }
  }
}

/** Joins fragments into calls. `index` and `id` may each be missing, repeated or new every time, so neither decides alone. */
export class CallJoiner {
  readonly #drafts: Draft[] = [];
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
    let draft = this.#find(fragment);
    if (!draft || this.#startsAnother(draft, fragment)) {
      if (!id && !name && !text) return false;
      this.#budget.addPart();
      draft = new Draft();
      this.#drafts.push(draft);
    }
    const before = draft.id.length + draft.name.length + draft.text.length;
    draft.index ??= index;
    draft.id ||= id;
    if (name !== draft.name) draft.name = name.startsWith(draft.name) ? name : draft.name + name;
    // Some servers open with "{}" before the real arguments; some repeat the whole of them at the end.
    if (draft.text === '{}' && opensObject(text)) draft.text = '';
    if (!(draft.isWhole && (text === draft.text || text === '{}') && draft.text)) draft.append(text);
    if (raw.extra_content && !nestsDeeperThan(raw.extra_content)) {
      draft.extraContent = raw.extra_content;
      this.#budget.addChars(JSON.stringify(raw.extra_content).length);
    }
    const added = draft.id.length + draft.name.length + draft.text.length - before;
    this.#budget.addChars(added);
    return added > 0;
  }

  parts(ranOut: boolean): CallPart[] {
    const drafts = this.#drafts.filter((draft) => draft.name || draft.text);
    return drafts.map((draft) => {
      const providerData: JsonObject = { callId: draft.id };
      if (draft.extraContent) providerData.extraContent = draft.extraContent;
      return readCall({ ...draft, providerData }, this.#tools, ranOut && draft === drafts.at(-1));
    });
  }

  #find({ index, id, name }: Fragment): Draft | undefined {
    const peers = index === undefined ? this.#drafts : this.#drafts.filter((draft) => draft.index === index);
    const found = (id && peers.findLast((draft) => draft.id === id)) || peers.at(-1);
    if (found || name) return found;
    const last = this.#drafts.at(-1);
    return last && !last.isWhole && (!id || id === last.id) ? last : undefined;
  }

  #startsAnother(draft: Draft, { id, name, text }: Fragment): boolean {
    const hasNewId = id !== '' && draft.id !== '' && id !== draft.id;
    if (!name || !draft.name) return hasNewId && draft.isWhole;
    if (name !== draft.name) return hasNewId || draft.text !== '' || !this.#continuesName(draft.name, name);
    if (hasNewId) return draft.isWhole || !draft.text || !text || (opensObject(text) && !draft.takesBrace);
    return draft.isWhole && opensObject(text) && ![draft.text, '{}'].includes(text) && draft.text !== '{}';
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
