import { setTimeout as sleep } from 'node:timers/promises';
import { asHost, cardsOf, endedWell, insist, mintVisitor, send } from './client.js';
import { HOST_KEY } from './stage.js';
import { pick, seeded, until } from './util.js';

const MESSAGES_PER_CHAT = 3;
const MOST_WRITES_PER_MESSAGE = 8;
const SHARE_BY_SCRIPT = 0.15;
const MOST_ROUNDS = 2;
const RUN_EVERY_MS = 250;

/** Visitors who ask for writes and decide on them, and a host that starts runs. It notes all that they did and saw. */
export class Load {
  running = true;
  approved = 0;
  /** By id: the visitor, the ids of the acknowledged messages, and the replica that was last asked. */
  chats = new Map();
  /** By call id: the card's arguments, the decisions that were sent, from when until when, and the outcomes that were told. */
  writes = new Map();
  tasks = [];
  runs = new Set();
  findings = [];
  /** Whoever pushes a function here has the next decision sent three times at once, and is then called. */
  duplicates = [];

  constructor(stage, seed) {
    Object.assign(this, { stage, seed, route: seeded(`${seed} route`) });
  }

  anyReplica = () =>
    until('a replica', () =>
      pick(
        this.route,
        this.stage.replicas.filter(({ up }) => up),
      ),
    );
  anyUrl = async () => (await this.anyReplica()).url;

  /** Resolves when all have finished what they were doing once `running` became false. */
  async start(count) {
    const mint = (_, index) => mintVisitor(this.anyUrl, this.stage.shop, index);
    const visitors = await Promise.all(Array.from({ length: count }, mint));
    for (const { tenant_id, visitor_id } of visitors.slice(0, 8)) {
      const task = { visitor_id, prompt: 'Now: Restock.', cron: '*/5 * * * * *', timezone: 'UTC' };
      const tasks = `/api/v1/tenants/${tenant_id}/tasks`;
      this.tasks.push(`${tasks}/${(await asHost(this.anyUrl, 'POST', tasks, task)).id}`);
    }
    this.ended = Promise.all([this.#startRuns(), ...visitors.map((visitor, index) => this.#visit(visitor, index))]);
  }

  /** The messages of a chat, once no turn runs in it. */
  history(chat) {
    return until(`${chat.id} to be free`, async () => {
      const { status, body } = await insist(this.anyUrl, chat.token, 'GET', `/sveda/chat-histories/${chat.id}`);
      if (status === 404) return [];
      return body.history.running ? sleep(200) : body.history.messages;
    });
  }

  async turn(chat, body) {
    chat.replica = await this.anyReplica();
    const reply = await send(chat.replica.url, chat.token, 'POST', '/sveda/stream', { chatId: chat.id, ...body });
    for (const { type, toolCallId, status } of reply.events) {
      if (type === 'tool.result') this.writes.get(toolCallId)?.told.add(status);
    }
    if (!endedWell(reply)) await sleep(100);
    return reply;
  }

  async #startRuns() {
    for (const random = seeded(`${this.seed} runs`); this.running; await sleep(RUN_EVERY_MS)) {
      const { status, body } = await send(await this.anyUrl(), HOST_KEY, 'POST', `${pick(random, this.tasks)}/runs`);
      if (status === 202 && body) this.runs.add(body.id);
    }
  }

  async #visit({ token }, index) {
    for (let number = 0; this.running; number++) {
      const chat = { id: `chat-${index}.${number}`, token, messages: [] };
      const random = seeded(`${this.seed} ${chat.id}`);
      this.chats.set(chat.id, chat);
      try {
        for (let message = 0; message < MESSAGES_PER_CHAT && this.running; message++) {
          let cards = await this.#ask(chat, `${index}.${number}.${message}`, random);
          for (let round = 0; round < MOST_ROUNDS && cards.length > 0; round++)
            cards = await this.#decide(chat, cards, random);
        }
      } catch (error) {
        this.findings.push(['stuck chat', `${chat.id}: ${error.message}`]);
      }
    }
  }

  /** Sends a message again only if it is not in the history, which is a loss if it was acknowledged. */
  #ask(chat, id, random) {
    const length = 1 + Math.floor(random() * MOST_WRITES_PER_MESSAGE);
    const how = random() < SHARE_BY_SCRIPT ? 'by script, ' : '';
    const content = `Now: ${how}refund ${Array.from({ length }, (_, index) => `order-${id}.${index}`).join(', ')}`;
    let stored = false;
    return until(`an answer to ${id}`, async () => {
      const reply = await this.turn(chat, stored ? {} : { messages: [{ id, role: 'user', content }] });
      if (reply.status === 200 && !chat.messages.includes(id)) chat.messages.push(id);
      if (endedWell(reply) && !stored) return cardsOf(reply.events);
      const messages = await this.history(chat);
      stored = messages.some((message) => message.id === id);
      if (!stored && chat.messages.includes(id)) this.findings.push(['lost message', id]);
      const cards = cardsOf(messages.at(-1)?.parts ?? []);
      return stored && (cards.length > 0 || endedWell(reply)) && cards;
    });
  }

  /**
   * Approves most cards, rejects some and leaves some, and sends each decision until it is told the outcome.
   * Resolves to the cards that a script then asks for.
   */
  async #decide(chat, cards, random) {
    const from = Date.now();
    const writes = cards.map(({ toolCallId, input }) => {
      const draw = random();
      const decision = draw < 0.85 ? 'approve' : draw < 0.95 ? 'deny' : undefined;
      const write = { toolCallId, input, decision, from, told: new Set() };
      this.writes.set(toolCallId, write);
      this.approved += Number(decision === 'approve');
      return write;
    });
    await until(`the outcomes in ${chat.id}`, async () => {
      const toolDecisions = writes
        .filter(({ decision, told }) => decision && told.size === 0)
        .map(({ toolCallId, decision }) => ({ toolCallId, decision }));
      if (toolDecisions.length === 0) return true;
      const duplicated = this.duplicates.shift();
      await Promise.all(Array.from({ length: duplicated ? 3 : 1 }, () => this.turn(chat, { toolDecisions })));
      duplicated?.();
      for (const write of writes) if (write.told.size > 0) write.to ??= Date.now();
      return writes.every(({ decision, told }) => !decision || told.size > 0);
    });
    if (!cards[0].parentCallId) return [];
    const parts = (await this.history(chat)).flatMap((message) => message.parts);
    return cardsOf(parts).filter(({ toolCallId }) => !this.writes.has(toolCallId));
  }
}
