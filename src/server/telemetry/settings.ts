import type { TracerProvider } from '@opentelemetry/api';
import { z } from 'zod';
import { httpUrlSchema } from '../../util/validation.ts';

/** A collector's bare address stands for its usual path. */
function withTracesPath(text: string): string {
  const url = new URL(text);
  if (url.pathname === '/') url.pathname = '/v1/traces';
  return url.href;
}

export const tracingSettings = {
  /** An OTLP/HTTP collector. */
  tracesUrl: httpUrlSchema.transform(withTracesPath).optional(),
  /** Takes the spans in place of `tracesUrl`, where Turnpike is mounted in a program that has OpenTelemetry. */
  tracerProvider: z
    .custom<TracerProvider>(
      (provider) => typeof Object(provider).getTracer === 'function',
      'must be an OpenTelemetry TracerProvider, which only code can give',
    )
    .optional(),
  /** Puts messages, answers, arguments and results in spans. */
  traceContent: z.boolean().default(false),
};
