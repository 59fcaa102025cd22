import { type Attributes, ROOT_CONTEXT, type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Usage } from '../../models/model.ts';
import { cut } from '../../util/text.ts';

const CONTENT_CHARS = 16_000;

export const within = (span: Span | undefined) => (span ? trace.setSpan(ROOT_CONTEXT, span) : ROOT_CONTEXT);

/** A failure is named by its code alone: its message can quote a user or a server. */
export function endSpan(span: Span, errorType?: string): void {
  if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}

export const usageAttributes = ({ promptTokens, completionTokens, cachedTokens }: Usage): Attributes => ({
  'gen_ai.usage.input_tokens': promptTokens,
  'gen_ai.usage.output_tokens': completionTokens,
  'gen_ai.usage.cache_read.input_tokens': cachedTokens,
});

export const asContent = (value: unknown): string => cut(JSON.stringify(value), CONTENT_CHARS);

export const asMessages = (role: string, text: string, more: object = {}): string =>
  JSON.stringify([{ role, parts: [{ type: 'text', content: cut(text, CONTENT_CHARS) }], ...more }]);
