import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Model } from 'turnpike';
import { escapeMarkdown } from './markdown.ts';
import type { Call, Script } from './rule.ts';
import { scriptFor } from './rules.ts';
import { type AnsweredCall, readTranscript, untrustedIn } from './transcript.ts';

const LABEL = 'Scripted stand-in, not an AI model';
const WORD_MS = 22;

/** Explains a failed call, from the result text that Turnpike gave the model. */
function describeFailure({ to, ifRejected = '' }: Call, account: string): string {
  const detail = escapeMarkdown(untrustedIn(account) ?? account);
  if (account.startsWith('Error: the outcome')) return `I tried to ${to}, and **cannot tell if it worked**. ${detail}`;
  if (account.startsWith('The user rejected')) return `You denied that, so I did not ${to}. ${ifRejected}`.trim();
  return `I could not ${to}. ${detail}`;
}

/** Turnpike records a call's arguments as they were on its card, which leaves out a task's empty list of tools. */
const isRecordOf = (call: Call, recorded: object) =>
  isDeepStrictEqual({ tools: [], ...call.input }, { tools: [], ...recorded });

/** A model keeps nothing between steps, so each step replays the script against the results so far. */
function nextStep(script: Script, made: AnsweredCall[], offered: string[]): { text?: string; call?: Call } {
  let step = script.next();
  while (!step.done) {
    const call = step.value;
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

  async stream({ messages, tools, signal }, onDelta) {
    const { request, calls } = readTranscript(messages);
    const offered = tools.map(({ name }) => name);
    const step = nextStep(scriptFor(request), calls, offered);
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
      usage: { promptTokens: 0, completionTokens: 0, cachedTokens: 0 },
    };
  },
};
