import { isObject, type Json, nestsDeeperThan } from '../util/json.ts';
import { aliasProperties } from './aliases.ts';
import { parseModelJson, readName } from './arguments.ts';
import { GEMINI_DIALECT } from './gemini-dialect.ts';
import type { CallPart, ModelTool } from './model.ts';
import { isInCode } from './think-tags.ts';

/** How chat templates start a call. A server with no parser for its model's template passes that on as text. */
const OPENERS = [
  '<tool_call>',
  '<tool_calls>',
  '<function=',
  '<function_call',
  '<invoke ',
  '[TOOL_CALLS]',
  '<|python_tag|>',
  '<|tool_call',
  '<｜tool▁call',
  '<|channel|>commentary to=',
];
/** An opener's words, which remain however its brackets are escaped. */
const OPENER_WORDS = /tool[_▁]call|function(?:=|_call)|python_tag|invoke name|commentary to=/i;
const MAX_CALLS = 128;

/** The forms of one call, with its name in front of the JSON or inside it. */
const FORMS = [
  /^<tool_calls?>(?<json>.*?)(?:<\/tool_calls?>|$)/s,
  /^<function=(?<name>[^>]{1,128})>(?<json>.*?)<\/function>/s,
  /^\[TOOL_CALLS](?:(?<name>[\w-]{1,128})(?:\[ARGS])?)?(?<json>.*?)(?=\[TOOL_CALLS]|$)/s,
  /^<\|python_tag\|>(?<json>.*?)(?:<\|eom_id\|>|$)/s,
];

export const startsWithCall = (text: string) => OPENERS.some((opener) => text.startsWith(opener));
export const mayStartCall = (text: string) => OPENERS.some((opener) => opener.startsWith(text));

/** Whether a text has the markup of a call, in any notation, and names the tool of one of these calls. */
export const mentionsCall = (text: string, calls: readonly CallPart[]) =>
  OPENER_WORDS.test(text) && calls.some(({ name }) => text.includes(name));

/** The calls of a text that is nothing but whole calls of offered tools. Undefined for any other text. */
export function readCallMarkup(text: string, tools: readonly ModelTool[]): CallPart[] | undefined {
  const calls: (CallPart | undefined)[] = [];
  for (let rest = text.trim(); rest; ) {
    const match = FORMS.map((form) => form.exec(rest)).find(Boolean);
    const value = parseModelJson(match?.groups?.json ?? '');
    if (!match || value === undefined || nestsDeeperThan(value)) return undefined;
    const name = match.groups?.name;
    const items = name ? [{ name, arguments: value }] : [value].flat();
    if (calls.length + items.length > MAX_CALLS || items.length === 0) return undefined;
    calls.push(...items.map((item) => toCall(item, tools)));
    rest = rest.slice(match[0].length).trimStart();
  }
  return calls.length > 0 && calls.every((call) => call !== undefined) ? calls : undefined;
}

function toCall(value: Json, tools: readonly ModelTool[]): CallPart | undefined {
  if (!isObject(value)) return undefined;
  const { name: written, type: _type, id: _id, ...rest } = value;
  const name = readName(String(written), tools);
  const tool = tools.find((offered) => offered.name === name);
  // Any other field may hold arguments too, and the call must not be made without them.
  const [[field, given] = ['arguments', {}], ...others] = Object.entries(rest);
  const input = typeof given === 'string' ? parseModelJson(given) : given;
  if (!tool || !isObject(input) || others.length > 0 || !['arguments', 'parameters'].includes(field)) return undefined;
  // Gemini's rule for argument names is the strictest, so it yields every alias that a model may have been shown.
  return { type: 'call', name, input: aliasProperties(tool.inputSchema, GEMINI_DIALECT.propertyName).toTool(input) };
}

/** Whether a text seems meant as a call: markup outside code, or nothing but the JSON of a call of an offered tool. */
export function looksLikeCall(text: string, tools: readonly ModelTool[]): boolean {
  const hasMarkup = OPENERS.some((opener) => {
    const at = text.indexOf(opener);
    return at >= 0 && !isInCode(text.slice(0, at));
  });
  if (hasMarkup) return true;
  const name = /^\s*(?:```(?:json)?\s*)?(?:\[\s*)?\{\s*"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)"/.exec(
    text,
  )?.[1];
  return tools.some((tool) => tool.name === name);
}
