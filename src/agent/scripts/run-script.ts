import type { Db } from '../../infra/store/store.ts';
import type { ArtifactContent } from '../../protocol/artifacts.ts';
import type { Catalog } from '../../tools/catalog.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { type Json, nestsDeeperThan, parseJson } from '../../util/json.ts';
import { shapeOfValue } from '../../util/shape.ts';
import { cut } from '../../util/text.ts';
import type { Call, TrackedCall } from '../calls/call.ts';
import { type CallResult, notRun } from '../calls/result.ts';
import type { CallScope } from '../calls/scope.ts';
import { emitResult } from '../calls/view.ts';
import { openCalls, settleOpenCalls } from '../chats/open-calls.ts';
import { keepWholeValue } from '../chats/whole-values.ts';
import { artifactFrom } from './artifacts.ts';
import { ScriptError } from './bridge.ts';
import { programFor, type ScriptEnding, type ScriptReply, type ScriptRequest } from './program.ts';
import type { Sandboxes } from './sandboxes.ts';
import { ScriptCalls } from './script-calls.ts';
import { replyWithResult, replyWithStored } from './script-data.ts';
import { unfinished, writesOf } from './summary.ts';

const MAX_ARTIFACTS = 20;
/** Loads and artifacts, which a script may ask for besides its calls. */
const OTHER_REQUESTS = 200;
const MAX_LOG_CHARS = 4_000;
const MAX_SHAPES = 5;

export interface ScriptScope extends CallScope {
  readonly db: Db;
  readonly sandboxes: Sandboxes;
}

/** The script that can go on now. A step's scripts run one at a time, once no other call waits. */
export function readyScript({ chat }: Pick<CallScope, 'chat'>): TrackedCall | undefined {
  const open = openCalls(chat);
  return open.every(({ current }) => current.state === 'paused') ? open[0] : undefined;
}

/** Runs each script from its start, over the calls that it has already made, until it ends or has to wait for a card. */
export async function runScripts(scope: ScriptScope, catalog: Catalog): Promise<void> {
  for (let script = readyScript(scope); script; script = readyScript(scope)) {
    await new ScriptRun(scope, catalog, script).run();
  }
}

class ScriptRun {
  readonly #scope: ScriptScope;
  readonly #script: TrackedCall;
  readonly #calls: ScriptCalls;
  /** Calls that had a card. The script gets their results together, once it can go no further without them. */
  readonly #held: { id: number; call: TrackedCall }[] = [];
  #shown = 0;
  #otherRequests = 0;
  #paused = false;

  constructor(scope: ScriptScope, catalog: Catalog, script: TrackedCall) {
    this.#scope = scope;
    this.#script = script;
    this.#calls = new ScriptCalls(scope, catalog, script.current.id);
  }

  async run(): Promise<void> {
    const { sandboxes, visitor, limits, signal } = this.#scope;
    const { input, startedAt = Date.now() } = this.#script.current;
    const setting = {
      now: startedAt,
      seed: (startedAt % 2_147_483_646) + 1,
      maxRequests: limits.scripts.calls + OTHER_REQUESTS,
      maxLogChars: MAX_LOG_CHARS,
    };
    this.#script.send('sent');
    const sentAt = Date.now();
    const ending = await sandboxes
      .run(visitor.tenantId, programFor(String(input.code), setting), (requests) => this.#exchange(requests), signal)
      .catch((error): ScriptEnding => {
        if (error instanceof ScriptError) return { logs: '', error: { message: error.message } };
        throw error;
      });
    if (this.#paused) return this.#script.pause(Date.now() + limits.approvalLifetimeMs);

    const isOwn = ({ parentCallId }: Call) => parentCallId === this.#script.current.id;
    const unsent = settleOpenCalls(this.#scope.chat, (call) =>
      isOwn(call) ? notRun('Its script ended first.') : undefined,
    );
    this.#script.settle(await this.#resultOf(ending), { durationMs: Date.now() - sentAt });
    for (const call of [...unsent, this.#script.current]) emitResult(this.#scope, call);
  }

  async #exchange(requests: ScriptRequest[]): Promise<ScriptReply[] | undefined> {
    const { db, chat, signal, limits } = this.#scope;
    const replies: ScriptReply[] = [];
    let chars = 0;
    const add = (reply: ScriptReply) => {
      chars += 'json' in reply ? reply.json.length : 'text' in reply ? reply.text.length : 0;
      if (chars > limits.scripts.dataBytes)
        throw new ScriptError('The script asked for too much data at once. Ask for it in parts.');
      replies.push(reply);
    };

    this.#paused ||= requests.length === 0 && this.#held.some(({ call }) => !call.current.result);
    if (this.#paused) return undefined;
    const answered = requests.length === 0 ? this.#held.splice(0) : [];
    const callRequests = requests.filter(({ kind }) => kind === 'call');
    this.#otherRequests += requests.length - callRequests.length;
    if (this.#otherRequests > OTHER_REQUESTS)
      throw new ScriptError(`A script can load or show ${OTHER_REQUESTS} times at most.`);
    // Loads come first, so that the calls of the same round count as made after them.
    for (const request of requests) {
      const { id, kind } = request;
      if (kind === 'table' || kind === 'chart' || kind === 'file')
        add({ id, ...(await this.#show(kind, request.args)) });
      else if (kind !== 'call') add({ id, ...(await replyWithStored(db, chat, request)) });
    }
    const calls = await this.#calls.callsFor(callRequests);
    signal.throwIfAborted();
    for (const [index, call] of calls.entries()) {
      (call.current.card ? this.#held : answered).push({ id: (callRequests[index] as ScriptRequest).id, call });
    }
    for (const { id, call } of answered) add({ id, ...(await replyWithResult(db, chat, call.current)) });
    return replies;
  }

  async #show(kind: ArtifactContent['kind'], args: string): Promise<{ json: string } | { error: string }> {
    const { db, chat, visitor, limits, emit } = this.#scope;
    let content: ArtifactContent;
    try {
      content = artifactFrom(kind, parseJson(args) ?? null);
    } catch (error) {
      if (error instanceof TurnpikeError) return { error: `show.${kind}: ${error.message}` };
      throw error;
    }
    if (++this.#shown > MAX_ARTIFACTS) return { error: `A script can show ${MAX_ARTIFACTS} things at most.` };
    const { id: toolCallId, artifacts = [] } = this.#script.current;
    // A replay shows nothing twice.
    if (this.#shown > artifacts.length) {
      const artifact = { id: newId('artifact'), kind, title: content.title };
      const value = {
        chatKey: chat.key,
        id: artifact.id,
        json: Buffer.from(JSON.stringify(content)),
        keptBytes: limits.scripts.keptBytes,
      };
      if (!(await keepWholeValue(db, visitor, value))) throw new ScriptError(`The ${kind} is too large to show.`);
      this.#script.show(artifact);
      emit({ type: 'artifact', ...artifact, toolCallId });
    }
    return { json: 'null' };
  }

  async #resultOf({ logs, value, error }: ScriptEnding): Promise<CallResult> {
    const { resultChars } = this.#scope.limits.host;
    const calls = this.#calls.all;
    if (error) {
      const why = `${error.message}${error.line ? ` (line ${error.line})` : ''}`;
      return {
        status: 'failed',
        error: cut(
          [unfinished(why, calls), ...shapesOf(calls), logs && `It logged:\n${logs}`].join('\n').trim(),
          resultChars,
        ),
      };
    }
    const parsed = value === undefined ? null : (parseJson(value) ?? null);
    const result: Json = nestsDeeperThan(parsed) ? (value ?? null) : parsed;
    const shown = this.#script.current.artifacts?.map(({ kind, title }) => `${kind}: ${title}`);
    const writes = writesOf(calls);
    const notes = { ...(writes && { writes }), ...(shown && { shown }), ...(logs && { logs }) };
    return this.#scope.keepResult(
      this.#script.current.id,
      Object.keys(notes).length > 0 ? { ...notes, result } : result,
      resultChars,
    );
  }
}

/** Most errors come from a wrong guess at what a tool returns. */
function shapesOf(calls: readonly Call[]): string[] {
  const latest = new Map(
    calls.flatMap(({ name, result }) => (result?.status === 'ok' ? [[name, result] as const] : [])),
  );
  return [...latest]
    .slice(-MAX_SHAPES)
    .map(([name, { shape, value }]) => `${name} returned ${shape ?? shapeOfValue(value)}`);
}
