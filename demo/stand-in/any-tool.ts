import type { Model } from 'turnpike';
import { escapeMarkdown } from './markdown.ts';
import type { Call } from './rule.ts';
import { type AnsweredCall, untrustedIn } from './transcript.ts';

export type OfferedTool = Parameters<Model['stream']>[0]['tools'][number];
export type Step = { text?: string; call?: Pick<Call, 'tool' | 'input'> };

const PLACEHOLDERS: Record<string, unknown> = { number: 1, integer: 1, boolean: true, array: [], object: {} };
const SHOWN_CHARS = 2_000;

/** A message that would call the tool, with a placeholder for each required argument. */
function exampleFor({ name, inputSchema: { properties = {}, required = [] } }: OfferedTool): string {
  const placeholder = (key: string) => PLACEHOLDERS[Object(properties)[key]?.type] ?? 'text';
  const input = Object.fromEntries((required as string[]).map((key) => [key, placeholder(key)]));
  return `${name} ${JSON.stringify(input)}`;
}

export function describeTools(tools: readonly OfferedTool[]): string {
  if (tools.length === 0) return 'I am offered no tools here.';
  const line = (tool: OfferedTool) =>
    `- ${escapeMarkdown(exampleFor(tool))}  \n  ${escapeMarkdown(tool.description.split(/(?<=\.)\s/)[0] ?? '')}`;
  return `To call a tool, send its name and its arguments as JSON:\n\n${tools.map(line).join('\n')}`;
}

function parseArguments(text: string): Call['input'] | undefined {
  try {
    return JSON.parse(text.replace(/[“”]/g, '"'));
  } catch {
    return undefined;
  }
}

/** Answers a message that is a tool's name, with or without its app's prefix, and any arguments. Undefined for any other. */
export function callByName(said: string, tools: readonly OfferedTool[], [made]: AnsweredCall[]): Step | undefined {
  const [, name = '', json = '{}'] =
    /^(?:(?:call|run|use)\s+)?`?([\w-]+)`?\s*(?:with\s+)?(\{.*)?$/is.exec(said.trim()) ?? [];
  const names = (tool: OfferedTool) => [tool.name, tool.name.replace(/^.*?__/, '')].map((one) => one.toLowerCase());
  const tool = tools.find((one) => names(one).includes(name.toLowerCase()));
  if (!tool) return undefined;
  if (made?.result) {
    const result = escapeMarkdown((untrustedIn(made.result.text) ?? made.result.text).slice(0, SHOWN_CHARS));
    return { text: `${made.result.isError ? 'The call did not succeed' : 'The tool answered'}:\n\n${result}` };
  }
  const input = parseArguments(json);
  if (input) return { call: { tool: tool.name, input } };
  return { text: `The arguments are not valid JSON. For example: ${escapeMarkdown(exampleFor(tool))}` };
}
