import { EventEmitter } from 'node:events';
import { type Model, ModelError, type Usage } from '../../models/model.ts';
import type { Spending } from '../../models/prices.ts';
import { tokensOf } from '../../models/usage.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import type { Source } from '../../tools/source.ts';
import type { Channel } from '../../tools/traits.ts';
import type { Refusal } from './problems.ts';

/** One piece of work that has ended. */
interface Measurement {
  /** A `chat` is one that has begun. */
  kind: 'turn' | 'chat' | 'model' | 'source' | 'unmarked';
  /** A channel, a model's id, a source (`host`, `server:<slug>` or `app:<client id>`), or a source and a tool. */
  name: string;
  /** `ok`, or the code of the failure. */
  outcome: string;
  ms: number;
  tokens: number;
}

/** An app counts as one source, whichever tenant's installation was used. */
export const measuredName = ({ id, clientId, measuredAs }: Pick<Source, 'id' | 'clientId' | 'measuredAs'>): string =>
  clientId ? `app:${clientId}` : (measuredAs ?? id);

interface Events {
  measured: [Measurement];
  spent: [VisitorRef, Spending];
  turn: [VisitorRef, model: string];
  refused: [Refusal];
  /** A refusal, or a turn that failed. */
  problem: [tenantId: string, code: string];
}

interface EndedTurn {
  channel: Channel;
  /** The model that answered last, or else the one that was asked first. */
  model: string;
  outcome: string;
  ms: number;
  usage: Usage;
  beganChat: boolean;
}

/** Emits measurements of turns, models and sources, for usage and metrics. It is given no content. */
export class Meter extends EventEmitter<Events> {
  turnEnded(visitor: VisitorRef, { channel, model, outcome, ms, usage, beganChat }: EndedTurn): void {
    this.emit('measured', { kind: 'turn', name: channel, outcome, ms, tokens: tokensOf(usage) });
    if (beganChat) this.emit('measured', { kind: 'chat', name: channel, outcome: 'ok', ms: 0, tokens: 0 });
    this.emit('turn', visitor, model);
    // A spent budget has been counted as a refusal.
    if (outcome !== 'ok' && outcome !== 'budget_exceeded') this.emit('problem', visitor.tenantId, outcome);
  }

  refused(tenantId: string, reason: Refusal): void {
    this.emit('refused', reason);
    this.emit('problem', tenantId, reason);
  }

  /** Told after every request to a model, so that turns which run side by side see each other's spending. */
  tokensSpent(visitor: VisitorRef, usage: Spending): void {
    this.emit('spent', visitor, usage);
  }

  sourceUsed(source: Source, outcome: string, ms: number): void {
    if (!source.traits.remote) return;
    this.emit('measured', { kind: 'source', name: measuredName(source), outcome, ms, tokens: 0 });
  }

  /** The unvetted result of this tool made a call ask. `name` is a rule's `source` and `tool`. */
  unmarkedToolCausedCard(name: string): void {
    this.emit('measured', { kind: 'unmarked', name, outcome: 'ok', ms: 0, tokens: 0 });
  }

  /** The same model, with each request measured. A request that its visitor stopped is not counted. */
  watch(model: Model): Model {
    const stream: Model['stream'] = async (request, onDelta) => {
      const startedAt = Date.now();
      const measured = (outcome: string, tokens: number) =>
        this.emit('measured', { kind: 'model', name: model.id, outcome, ms: Date.now() - startedAt, tokens });
      try {
        const reply = await model.stream(request, onDelta);
        measured('ok', tokensOf(reply.usage));
        return reply;
      } catch (error) {
        if (error instanceof ModelError) measured(error.code, 0);
        throw error;
      }
    };
    // A caller's own model may be a class, whose getters a copy would lose.
    return Object.create(model, { stream: { value: stream } });
  }
}
