import { defaultTextMapSetter, type Span, SpanKind, type Tracer } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { measuredName } from '../../platform/usage/meter.ts';
import { type CallOutcome, type Source, SourceError } from '../../tools/source.ts';
import { asContent, endSpan, within } from './spans.ts';

const propagator = new W3CTraceContextPropagator();

function traceparentOf(span: Span): string | undefined {
  const carrier: { traceparent?: string } = {};
  propagator.inject(within(span), carrier, defaultTextMapSetter);
  return carrier.traceparent;
}

function errorTypeOf(outcome: CallOutcome): string | undefined {
  if (outcome.kind === 'ok') return undefined;
  if (outcome.kind === 'lost') return 'outcome_unknown';
  return outcome.unserved ? 'call_unanswered' : 'tool_error';
}

/** The same source, with a span under `parent` for each call, and for the wait for a server's list. */
export function traceSource(source: Source, tracer: Tracer, parent: Span, content: boolean): Source {
  const { remote, joinsTraces } = source.traits;
  const send = source.call?.bind(source);
  if (!send) return source;
  const about = { 'turnpike.source': measuredName(source) };

  // Most lists come from the cache, so this is no MCP request.
  const list: Source['list'] = async (options) => {
    const span = tracer.startSpan('list_tools', { attributes: about }, within(parent));
    let errorType: string | undefined;
    try {
      return await source.list(options);
    } catch (error) {
      if (error instanceof SourceError) errorType = error.code;
      throw error;
    } finally {
      endSpan(span, errorType);
    }
  };

  const call: Source['call'] = async (tool, input, context) => {
    const attributes = {
      ...about,
      ...(remote && { 'mcp.method.name': 'tools/call', 'network.transport': 'tcp', 'network.protocol.name': 'http' }),
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool.name,
      'gen_ai.tool.call.id': context.callId,
      ...(content && { 'gen_ai.tool.call.arguments': asContent(input) }),
    };
    const span = tracer.startSpan(
      `${remote ? 'tools/call' : 'execute_tool'} ${tool.name}`,
      { kind: remote ? SpanKind.CLIENT : SpanKind.INTERNAL, attributes },
      within(parent),
    );
    const outcome = await send(tool, input, joinsTraces ? { ...context, traceparent: traceparentOf(span) } : context);
    if (content && outcome.kind === 'ok') span.setAttribute('gen_ai.tool.call.result', asContent(outcome.value));
    endSpan(span, context.signal?.aborted ? undefined : errorTypeOf(outcome));
    return outcome;
  };
  return { ...source, call, ...(remote && { list }) };
}
