import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Model } from 'turnpike';
import { callByName, describeTools, type Step } from './any-tool.ts';
import { escapeMarkdown } from './markdown.ts';
import type { Call, Script } from './rule.ts';
import { scriptFor } from './rules.ts';
import { type AnsweredCall, readTranscript, untrustedIn } from './transcript.ts';

const LABEL = 'Scripted stand-in, not an AI model';
const WORD_MS = 22;
const ASKS_FOR_TOOLS = /\b(?:what|which|list|show)\b.*\btools\b|^tools\W*$/;

/** An estimate, at four characters a token, so that the demo's budgets and charts have something to count. */
const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

/** Explains a failed call, from the result text that Turnpike gave the model. */
function describeFailure({ to, ifRejected = '' }: Call, account: string): string {
  const detail = escapeMarkdown(untrustedIn(account) ?? account);
  if (account.startsWith('Error: the outcome')) return `I tried to ${to}, and **cannot tell if it worked**. ${detail}`;
  if (account.startsWith('The user rejected')) return `You rejected that, so I did not ${to}. ${ifRejected}`.trim();
  return `I could not ${to}. ${detail}`;
}

/** Turnpike records a call's arguments as they were on its card, which leaves out a task's empty list of tools. */
const isRecordOf = (call: Call, recorded: object) =>
  isDeepStrictEqual({ tools: [], ...call.input }, { tools: [], ...recorded });

/** The call itself, or the one that shows a Connect card if its service is not connected. */
function withConnection(call: Call, offered: string[]): Call {
  const { connector: service, tool, to } = call;
  if (!service || offered.includes(`${service}__${tool}`) || !offered.includes('connect_service')) return call;
  return { tool: 'connect_service', input: { service }, to, say: 'For that I need your account there.' };
}

/** A model keeps nothing between steps, so each step replays the script against the results so far. */
function nextStep(script: Script, made: AnsweredCall[], offered: string[]): Step {
  let step = script.next();
  while (!step.done) {
    const call = withConnection(step.value, offered);
    const tool = [...made.map(({ name }) => name), ...offered].find((name) => name.split('__').at(-1) === call.tool);
    const result = made.findLast(({ name, input }) => name === tool && isRecordOf(call, input))?.result;
    if (!result) {
      if (tool) return { text: call.say, call: { ...call, tool } };
      return { text: `I cannot ${call.to}. ${call.ifMissing ?? `The tool \`${call.tool}\` is not available.`}` };
    }
    if (result.isError) return { text: describeFailure(call, result.text) };
    step = script.next(JSON.parse(untrustedIn(result.text) ?? result.text));
  }
  return { text: step.value };
}

/** Answers when no real model is configured. It matches patterns, calls the real tools and words their results. */
export const standIn: Model = {
  id: 'demo/stand-in',
  label: LABEL,
  aliases: [],
  protocol: 'demo',
  supportsThinking: false,
  contextTokens: 128_000,

  // A made-up price, near that of a mid-sized hosted model.
  costOf: ({ promptTokens, completionTokens }) => (promptTokens * 3 + completionTokens * 15) / 1e6,

  async stream({ instructions, messages, tools, signal }, onDelta) {
    const { said, request, calls } = readTranscript(messages);
    const offered = tools.map(({ name }) => name);
    // The console's playground offers one app's tools and nothing of the shop's, so no rule could work there.
    const listsTools =
      ASKS_FOR_TOOLS.test(request.text) || (offered.length > 0 && offered.every((name) => name.includes('__')));
    const step =
      callByName(said, tools, calls) ??
      (listsTools ? { text: describeTools(tools) } : nextStep(scriptFor(request), calls, offered));
    const text = step.text ? `*${LABEL}*\n\n${step.text}` : '';
    // A table arrives a row at a time, and prose a word at a time.
    for (const [piece] of text.matchAll(/^\|.*\n*|\S+\s*/gm)) {
      onDelta('text', piece);
      await sleep(WORD_MS);
      signal.throwIfAborted();
    }
    return {
      parts: [
        ...(text ? [{ type: 'text' as const, text }] : []),
        ...(step.call ? [{ type: 'call' as const, name: step.call.tool, input: step.call.input }] : []),
      ],
      finish: 'stop',
      usage: {
        promptTokens: tokensIn([
          instructions,
          tools.map(({ name, description, inputSchema }) => [name, description, inputSchema]),
          messages,
        ]),
        completionTokens: tokensIn(step),
        cachedTokens: 0,
      },
    };
  },
};
