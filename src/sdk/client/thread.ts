import type { Decision } from '../../protocol/approvals.ts';
import type { ResultView } from '../../protocol/calls.ts';
import { appPageTools, openPages } from './app-pages.ts';
import { asClientError, ClientError, isTransient } from './errors.ts';
import type { Reply } from './exchange.ts';
import { Feed, type Observer } from './feed.ts';
import {
  type ChatEvent,
  type FilePart,
  filesOf,
  isWaiting,
  type Message,
  type ToolPart,
  textOf,
  toolsOf,
} from './messages.ts';
import { type FrontendTool, lostResult, runTool } from './page-tools.ts';
import type { Session } from './session.ts';
import type { ChatOptions, ChatState } from './state.ts';
import { browser } from './storage.ts';
import { randomId, Ticket } from './ticket.ts';
import { sleep } from './waiting.ts';
import { hostTools } from './web-mcp.ts';

/** How long the tab that started a turn is given to take up its frontend calls. */
const HANDOVER_MS = 750;

interface Input {
  message?: Message;
  toolDecisions?: { toolCallId: string; decision: Decision }[];
}

/** Makes one chat's requests, one after another. */
export class Thread {
  readonly feed: Feed;
  readonly #session: Session;
  readonly #options: ChatOptions;
  readonly #closing = new AbortController();
  readonly #ticket: Ticket;
  /** Frontend calls that came in answer to this thread's own requests. */
  readonly #handedOver = new Set<string>();
  /** Results of frontend calls that the server does not have yet. */
  readonly #results = new Map<string, ResultView>();
  #stopping = new AbortController();
  /** Aborted once the visitor has stopped the job that is running. */
  #stop = this.#stopping.signal;
  #queue = Promise.resolve();
  #jobs = 0;
  #refreshes = 0;
  #unsent: Message | undefined;
  /** The id of the answer that `retry` last tried to replace. */
  #answerToReplace: string | undefined;

  constructor(session: Session, chatId: string, options: ChatOptions, observer: Observer) {
    this.feed = new Feed(session, chatId, this.#closing.signal, observer);
    this.#session = session;
    this.#options = options;
    this.#ticket = new Ticket(chatId);
  }

  close(): void {
    this.#closing.abort();
    this.#stopping.abort();
  }

  load(): Promise<void> {
    return this.#enqueue(() => this.feed.catchUp(), { status: 'loading', loaded: false });
  }

  send(text: string, files: readonly FilePart[]): Promise<void> {
    const { feed } = this;
    const parts = text ? [...files, { type: 'text' as const, text }] : files;
    const again = JSON.stringify(this.#unsent?.parts) === JSON.stringify(parts) ? this.#unsent : undefined;
    const message: Message = again ?? { id: randomId('msg'), role: 'user', parts };
    this.#unsent = undefined;
    if (this.#jobs > 0 && feed.state.status !== 'loading') void this.stop();
    return this.#enqueue(() => this.#say(message, Boolean(again)), { sending: [...feed.state.sending, message] });
  }

  decide(decisions: [string, Decision][]): Promise<void> {
    const { feed } = this;
    feed.markDeciding(decisions.filter(([id]) => !feed.deciding.has(id)));
    return this.#enqueue(async () => {
      // Clicks that were made while an earlier request ran go out together.
      const toolDecisions = [...feed.deciding].map(([toolCallId, decision]) => ({ toolCallId, decision }));
      if (toolDecisions.length === 0) return;
      try {
        await this.#sendDecisions(toolDecisions);
      } finally {
        feed.markDeciding(toolDecisions.map(({ toolCallId }) => [toolCallId, undefined]));
      }
    });
  }

  retry(): Promise<void> {
    const { error, unsent = '', unsentFiles } = this.feed.state;
    if (this.#jobs > 0) return this.#queue;
    if (unsentFiles) return this.send(unsent, unsentFiles);
    return this.#enqueue(async () => {
      const hasNews = await this.#findsNews();
      const { messages } = this.feed.state;
      const last = messages.at(-1);
      if (!last || toolsOf(last).some((call) => !call.result)) return;
      const continues = last.role === 'user' || last.status === 'interrupted' || last.status === 'max_steps';
      // The answer was finished while the connection was down, or in another tab.
      if ((error || hasNews) && !continues && last.id !== this.#answerToReplace) return;
      const message = continues ? undefined : messages.findLast(({ role }) => role === 'user');
      this.#answerToReplace = last.id;
      await this.#follow(await this.#post({ message }), true);
      // The server puts the old answer back if the new one ended before its first word.
      if (message) await this.feed.catchUp();
    });
  }

  edit(messageId: string, text: string): Promise<void> {
    if (this.#jobs > 0) void this.stop();
    return this.#enqueue(async () => {
      const hasNews = await this.#findsNews();
      const old = this.feed.state.messages.find(({ id, role }) => id === messageId && role === 'user');
      // An earlier attempt has arrived, though its reply was lost.
      if (old && textOf(old) === text) return;
      if (hasNews) throw new ClientError('chat_busy', 'This chat has changed elsewhere. Have a look at it first.');
      if (!old) throw new ClientError('not_found', 'This chat has no such message.');
      this.feed.update({ notices: [] });
      await this.#follow(
        await this.#post({ message: { ...old, parts: [...filesOf(old), { type: 'text', text }] } }),
        true,
      );
    });
  }

  async refresh(): Promise<void> {
    const { feed } = this;
    if (this.#jobs > 0 || feed.state.messages.length === 0) return;
    const [queue, refresh] = [this.#queue, ++this.#refreshes];
    // Nobody asked for this, so its failure is not shown.
    const history = await feed.readHistory().catch(() => undefined);
    if (!history || queue !== this.#queue || refresh !== this.#refreshes) return;
    if (history.running) return this.#enqueue(() => feed.catchUp());
    const { messages, error, unsentFiles } = feed.state;
    feed.show(history);
    const hasRecovered =
      error?.code === 'connection_lost' && !unsentFiles && feed.state.messages.at(-1) !== messages.at(-1);
    feed.update({ status: this.#restingStatus, stopPending: undefined, error: hasRecovered ? undefined : error });
  }

  get #restingStatus(): ChatState['status'] {
    return toolsOf(this.feed.state.messages.at(-1)).some(isWaiting) ? 'waiting' : 'idle';
  }

  async stop(): Promise<void> {
    if (this.#jobs === 0) return;
    const stopped = this.#queue;
    this.#stopping.abort();
    await this.#askToStop();
    await stopped;
  }

  async #askToStop(): Promise<void> {
    const { feed } = this;
    await feed.sendStop().catch((cause) => {
      if (feed.state.status !== 'reconnecting' || !isTransient(cause)) feed.update({ error: asClientError(cause) });
    });
  }

  /** Whether the stored chat has an answer or a message that this client had not shown. It shows them now. */
  async #findsNews(): Promise<boolean> {
    const lastId = () => this.feed.state.messages.at(-1)?.id;
    const shown = lastId();
    await this.feed.catchUp();
    return lastId() !== shown;
  }

  async #sendDecisions(toolDecisions: Required<Input>['toolDecisions']): Promise<void> {
    const { feed } = this;
    const isOffline = browser?.navigator.onLine === false;
    let reply: Reply;
    try {
      reply = await this.#post({ toolDecisions });
    } catch (error) {
      if (isOffline || asClientError(error).status === 429) throw error;
      // Decisions can arrive though their reply is lost. Their cards stay closed until the server says otherwise.
      await feed.reconnect(error);
      const isUndecided = (call: ToolPart) =>
        call.choices && toolDecisions.some((it) => it.toolCallId === call.toolCallId);
      if (feed.state.messages.flatMap(toolsOf).some(isUndecided)) throw error;
      return;
    }
    await this.#follow(reply);
    await feed.catchUp();
  }

  /** `status` holds while the job runs. The other changes show at once. */
  #enqueue(job: () => Promise<void>, { status = 'running', ...changes }: Partial<ChatState> = {}): Promise<void> {
    const { feed } = this;
    if (this.#stopping.signal.aborted) this.#stopping = new AbortController();
    const stop = this.#stopping.signal;
    feed.update(this.#jobs++ === 0 ? { ...changes, status, error: undefined } : changes);
    this.#queue = this.#queue.then(async () => {
      try {
        this.#closing.signal.throwIfAborted();
        this.#stop = stop;
        if (feed.state.status !== status) feed.update({ status });
        await job();
        await this.#answerPageCalls();
        this.#ticket.spend();
      } catch (error) {
        feed.update({ error: asClientError(error) });
      }
      if (--this.#jobs > 0) return;
      feed.update({ status: this.#restingStatus });
    });
    return this.#queue;
  }

  async #say(message: Message, again: boolean): Promise<void> {
    const { feed } = this;
    const before = feed.state.messages;
    const arrived = async () => (await feed.readHistory())?.messages.some(({ id }) => id === message.id);
    const stillSending = () => feed.state.sending.filter((other) => other !== message);
    this.#unsent = undefined;
    feed.update({
      messages: [...before, message],
      notices: [],
      error: undefined,
      unsent: undefined,
      unsentFiles: undefined,
    });

    let reply: Reply | undefined;
    try {
      // A message can arrive though its reply is lost. Sent again, it would be answered again.
      if (!again || !(await arrived())) reply = await this.#post({ message });
    } catch (error) {
      if (!isTransient(error) || error.status === 429 || !(await arrived().catch(() => false))) {
        this.#unsent = message;
        feed.update({
          messages: before,
          sending: stillSending(),
          unsent: textOf(message),
          unsentFiles: filesOf(message),
        });
        throw error;
      }
    }
    feed.update({ sending: stillSending() });
    await (reply ? this.#follow(reply) : feed.catchUp());
  }

  async #post({ message, toolDecisions }: Input): Promise<Reply> {
    const { context, questions, model, thinking, timezone, locale } = this.#options;
    if (this.feed.state.stopPending) await this.feed.sendStop();
    const tools = await hostTools(this.#options);
    const appPages = openPages(this.#session);
    const { chatId, messages } = this.feed.state;
    const device = Intl.DateTimeFormat().resolvedOptions();
    const results = [...this.#results.values()].map((result) => ({ ...result, type: 'tool-result' }));
    const body = {
      chatId,
      toolDecisions,
      appPages,
      questions,
      model,
      resumable: true,
      options: { thinking },
      messages: [...(results.length > 0 ? [{ role: 'tool', parts: results }] : []), ...(message ? [message] : [])],
      context: typeof context === 'function' ? await context() : context,
      clientTools: tools.map(({ name, description, parameters, readOnly, confirmation }) => ({
        name,
        description,
        parameters,
        readOnly,
        confirmation,
      })),
      // A device that does not know its zone says so with a name that the server would refuse.
      timezone: timezone ?? (device.timeZone === 'Etc/Unknown' ? undefined : device.timeZone),
      locale: locale ?? device.locale,
    };
    if (tools.length + appPages.length > 0) this.#ticket.issue((message ?? messages.at(-1))?.id ?? '');
    const reply = await this.#session.request('/sveda/stream', { method: 'POST', body, signal: this.#closing.signal });
    this.#results.clear();
    if (this.#stop.aborted) void this.#askToStop();
    return reply;
  }

  #follow(reply: Reply, reload = false): Promise<void> {
    const onEvent = (event: ChatEvent) => {
      if (event.type === 'tool.call' && isForPage(event)) this.#handedOver.add(event.toolCallId);
    };
    return this.feed.follow(reply, { reload, onEvent });
  }

  /** Runs the frontend calls at which the turn has paused and continues it, for as long as there are any. */
  async #answerPageCalls(): Promise<void> {
    const { feed } = this;
    const { signal } = this.#closing;
    const openCalls = () => toolsOf(feed.state.messages.at(-1)).filter((call) => isForPage(call) && !call.result);
    let awaited = new Set<string>();
    for (let calls = openCalls(); calls.length > 0; calls = openCalls()) {
      feed.update({ status: 'running' });
      const reply = await this.#ticket.withLock(signal, async () => {
        await this.#runPageCalls(calls, awaited);
        const answered = openCalls().length === 0;
        return answered && !this.#stop.aborted ? this.#post({}) : undefined;
      });
      if (reply) await this.#follow(reply);
      else if (this.#stop.aborted) return;
      else {
        // The calls are another tab's. If it is still there, it holds the lock until its results are in.
        await sleep(HANDOVER_MS, signal);
        await this.#ticket.withLock(signal, async () => {});
        awaited = new Set(calls.map((call) => call.toolCallId));
      }
      if (!reply || openCalls().length === 0) await feed.catchUp();
    }
  }

  async #toolsFor(call: ToolPart): Promise<readonly FrontendTool[]> {
    return call.appPage ? appPageTools(this.#session, call) : hostTools(this.#options);
  }

  async #runPageCalls(calls: ToolPart[], awaited: ReadonlySet<string>): Promise<void> {
    const { feed } = this;
    const after = this.#ticket.spend();
    const answersOurTurn = after !== undefined && after === feed.state.messages.at(-2)?.id;
    for (const call of calls) {
      const id = call.toolCallId;
      // An approved call goes to whoever approved it, who need not have started the turn.
      const isOurs = (after !== undefined && this.#handedOver.delete(id)) || (answersOurTurn && !call.decision);
      let result = this.#results.get(id);
      if (isOurs) result ??= await runTool(call, await this.#toolsFor(call), this.#stop);
      if (awaited.has(id)) result ??= lostResult(call, 'The page was closed or reloaded before it gave a result.');
      if (!result) continue;
      this.#results.set(id, result);
      feed.take({ type: 'tool.result', ...result });
      feed.update();
    }
  }
}

const isForPage = ({ target, confirmation }: Pick<ToolPart, 'target' | 'confirmation'>) =>
  target === 'frontend' && !confirmation;
