import {
  defaultTextMapGetter,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  type Tracer,
  type TracerProvider,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import type { LiveTurn } from '../../agent/turn/live-turn.ts';
import type { TurnRequest } from '../../agent/turn/request.ts';
import { summarize } from '../../agent/turn/summary.ts';
import type { Turn } from '../../agent/turn/turn.ts';
import { type Model, ModelError } from '../../models/model.ts';
import { type NamedModel, standardProviderName } from '../../models/provider-name.ts';
import { VERSION } from '../../util/version.ts';
import { traceSource } from './sources.ts';
import { asMessages, endSpan, usageAttributes, within } from './spans.ts';

const AGENT = 'turnpike';

/** Spans in the GenAI and MCP conventions. It wraps what a turn is given, so the loop knows nothing of it. */
export class Tracing {
  readonly close: () => Promise<void>;
  readonly #tracer: Tracer;
  readonly #content: boolean;
  /** The running turns, by the cache key of their model requests. */
  readonly #turns = new Map<string, Span>();

  constructor({ provider, close, content }: { provider: TracerProvider; close(): Promise<void>; content: boolean }) {
    this.#tracer = provider.getTracer('turnpike', VERSION);
    this.close = close;
    this.#content = content;
  }

  /** The same turn, with a span that lasts until it ends. */
  watchTurn(turn: Turn, live: LiveTurn, { traceparent, message }: TurnRequest): Turn {
    const { key } = turn.chat;
    const attributes = {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': AGENT,
      // A chat's id is the client's own text, and unique only to its visitor.
      'gen_ai.conversation.id': key,
      'turnpike.tenant': turn.visitor.tenantId,
      'turnpike.channel': turn.channel,
      'turnpike.message.id': turn.messageId,
      ...(this.#content && message && { 'gen_ai.input.messages': asMessages('user', message.text) }),
    };
    const caller = new W3CTraceContextPropagator().extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);
    const span = this.#tracer.startSpan(`invoke_agent ${AGENT}`, { attributes }, caller);
    this.#turns.set(key, span);

    void live.finished.then(() => {
      if (this.#turns.get(key) === span) this.#turns.delete(key);
      const { text, finishReason: finish_reason, error } = summarize(live.events);
      span.setAttributes({ ...usageAttributes(turn.tally), 'gen_ai.response.finish_reasons': [finish_reason] });
      if (this.#content) span.setAttribute('gen_ai.output.messages', asMessages('assistant', text, { finish_reason }));
      endSpan(span, error?.code);
    });
    return { ...turn, sources: turn.sources.map((source) => traceSource(source, this.#tracer, span, this.#content)) };
  }

  /** The same model, with a span for each request. Failover remembers models by identity, so call it once for each. */
  watchModel(model: NamedModel): Model {
    const slash = model.id.indexOf('/');
    const [prefix, name] = [slash < 0 ? model.protocol : model.id.slice(0, slash), model.id.slice(slash + 1)];
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': model.provider ?? standardProviderName(prefix) ?? prefix,
      'gen_ai.request.model': name,
    };
    const stream: Model['stream'] = async (request, onDelta) => {
      const parent = within(this.#turns.get(request.chatKey ?? ''));
      const span = this.#tracer.startSpan(`chat ${name}`, { kind: SpanKind.CLIENT, attributes }, parent);
      try {
        const reply = await model.stream(request, onDelta);
        const finish = reply.parts.some(({ type }) => type === 'call') ? 'tool_call' : reply.finish;
        endSpan(span.setAttributes({ ...usageAttributes(reply.usage), 'gen_ai.response.finish_reasons': [finish] }));
        return reply;
      } catch (error) {
        endSpan(span, error instanceof ModelError ? error.code : undefined);
        throw error;
      }
    };
    return Object.create(model, { stream: { value: stream } });
  }
}
