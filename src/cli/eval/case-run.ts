import { saveUpload } from '../../agent/chats/documents.ts';
import type { TurnRequest } from '../../agent/turn/request.ts';
import type { NewAttachment } from '../../files/attachment.ts';
import type { Case, ReplayedStep, UserMessage } from '../../platform/evals/case.ts';
import { updateTenant } from '../../platform/identity/tenants.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import type { Runtime } from '../../server/runtime.ts';
import { putArticle } from '../../tools/knowledge/articles.ts';
import type { Source } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { type Answer, answerIn } from './answer.ts';
import { callText, misspeltTools } from './checks.ts';
import { sumOfCosts } from './outcome.ts';
import { describedSources, Recordings } from './recorded-tools.ts';
import { REPLAY_MODEL } from './replay-model.ts';

export interface HostServer {
  host_mcp_url: string;
  host_mcp_token: string;
}

/** A case's articles are stored for its own tenant, to keep runs apart. They are trusted as the operator's are. */
function asOperators(source: Source): Source {
  const { call } = source;
  return call ? { ...source, call: async (...request) => ({ ...(await call(...request)), mark: undefined }) } : source;
}

/** Plays one case once: sends its messages, and decides its cards. */
export class CaseRun {
  /** The steps that the replay model has yet to give for this message. */
  replayed: ReplayedStep[] = [];
  readonly costs: (number | null)[] = [];
  readonly #runtime: Runtime;
  readonly #case: Case;
  readonly #recordings: Recordings;
  readonly #cardsSeen = new Map<string, number>();
  readonly #toolNames = new Set<string>();
  #page: Json | undefined;

  constructor(runtime: Runtime, testCase: Case) {
    this.#runtime = runtime;
    this.#case = testCase;
    this.#recordings = new Recordings(testCase.recordings);
  }

  /** The configuration's own definitions come first, so that a change to one is what gets tested. */
  sourcesInPlaceOf(real: readonly Source[]): Source[] {
    const described = describedSources(this.#case, this.#runtime.settings);
    return [...real, ...described]
      .map((source) => (source.traits.selfContained ? asOperators(source) : this.#recordings.standInFor(source)))
      .map((source) => ({ ...source, list: (options) => this.#list(source, options) }));
  }

  async #list(source: Source, options: Parameters<Source['list']>[0]): ReturnType<Source['list']> {
    const listing = await source.list(options);
    for (const { name } of listing.tools) this.#toolNames.add(name);
    return listing;
  }

  /** The answer is the one to the last message. It also has the faults of those before. */
  async run(ref: VisitorRef, hostServer?: HostServer): Promise<{ answer: Answer; costUsd: number | null }> {
    const { messages } = this.#case;
    const faults: string[] = [];
    let answer = answerIn([]);
    try {
      const visitor = await this.#signIn(ref, hostServer);
      for (const [index, message] of messages.entries()) {
        if (!('user' in message)) continue;
        const next = messages.findIndex((later, at) => at > index && 'user' in later);
        this.replayed = next < 0 ? [] : (messages.slice(index + 1, next) as ReplayedStep[]);
        answer = await this.#send(this.replayed.length > 0 ? { ...visitor, models: [REPLAY_MODEL] } : visitor, message);
        faults.push(...answer.faults);
      }
    } catch (error) {
      if (!(error instanceof TurnpikeError)) throw error;
      faults.push(error.message);
    }
    faults.push(
      ...misspeltTools(this.#case, [...this.#toolNames]),
      ...this.#recordings.missed.map(
        ({ tool, input }) => `No recording for ${callText(tool, input)}. It was not sent.`,
      ),
    );
    return { answer: { ...answer, faults }, costUsd: sumOfCosts(this.costs) };
  }

  async #signIn({ tenantId, id }: VisitorRef, hostServer?: HostServer): Promise<Visitor> {
    const { store, visitors, models } = this.#runtime;
    const { notes, ...claims } = this.#case.visitor;
    await updateTenant(store, tenantId, { instructions: this.#case.tenantInstructions ?? null });
    for (const [index, article] of this.#case.knowledge.entries())
      await putArticle(store, tenantId, `${index}`, article);
    // With any token the configured APIs are offered, and none of their operations is called.
    const access = { ...hostServer, host_api_token: 'unused' };
    const { token } = await visitors.mint({ tenant_id: tenantId, visitor_id: id, ...claims, ...access });
    const visitor = await visitors.authenticate(token);
    return {
      ...visitor,
      // Without a list, a failure would fail over to the replay model.
      models: visitor.models ?? models.map((model) => model.id).filter((model) => model !== REPLAY_MODEL),
      notes: notes?.map((text, index) => ({ id: `note_${index + 1}`, text, createdAt: '' })),
    };
  }

  async #send(visitor: Visitor, { user: text, page = this.#page, files }: UserMessage): Promise<Answer> {
    const { time } = this.#case;
    const attachments = files && (await Promise.all(files.map((file) => this.#attach(visitor, file))));
    const events: TurnEvent[] = [];
    const asked = new Set<string>();
    this.#page = page;
    let request: Partial<TurnRequest> = { message: { text, attachments }, pageContext: page };
    for (;;) {
      const now = time === undefined ? undefined : Date.parse(time);
      const live = await this.#runtime.turns.start(visitor, { chatId: 'eval', channel: 'chat', now, ...request });
      await live.finished;
      for (const event of live.events) events.push(event);
      const answer = answerIn(events);
      const cards = answer.calls.filter(
        ({ choices, status, toolCallId }) => choices && !status && !asked.has(toolCallId),
      );
      const decisions = new Map<string, string>();
      for (const { toolCallId, toolName, choices } of cards) {
        asked.add(toolCallId);
        const decision = this.#nextDecision(toolName);
        // A card that no longer offers a grant can still be approved.
        if (decision !== 'ignore') decisions.set(toolCallId, choices?.includes(decision) ? decision : 'approve');
      }
      // Each decision starts a turn with a new count of steps, so a model that never stops asking must be stopped here.
      const { steps } = this.#runtime.settings.limits;
      if (decisions.size === 0) return answer;
      if (answer.steps > steps)
        return { ...answer, faults: [...answer.faults, `It still asked after ${steps} steps.`] };
      request = { decisions };
    }
  }

  /** A tool's decisions are used in order, and the last of them repeats. */
  #nextDecision(tool: string): Case['decisions'][string][number] {
    const seen = this.#cardsSeen.get(tool) ?? 0;
    this.#cardsSeen.set(tool, seen + 1);
    const decisions = Object.hasOwn(this.#case.decisions, tool) ? this.#case.decisions[tool] : undefined;
    return decisions?.[seen] ?? decisions?.at(-1) ?? 'ignore';
  }

  async #attach(visitor: Visitor, { name, text }: { name: string; text: string }): Promise<NewAttachment> {
    const { reader, store } = this.#runtime;
    const { chars: maxChars, keptBytes } = reader.limits;
    const requester = { owner: visitorKey(visitor), tenantId: visitor.tenantId, signal: new AbortController().signal };
    // The text of a PDF is no PDF, so only a table keeps its ending.
    const readAs = /\.[ct]sv$/i.test(name) ? name : 'file.txt';
    const reading = await reader
      .read(Buffer.from(text), readAs, { maxChars, keptBytes }, requester)
      .catch((error: Error) => {
        throw new TurnpikeError('invalid_request', `${name}: ${error.message}`);
      });
    await saveUpload(store.db, visitor, reading, keptBytes);
    return { id: reading.id, name, mediaType: 'text/plain', ...reading.content };
  }
}
