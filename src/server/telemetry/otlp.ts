import type { TracerProvider } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import { VERSION } from '../../util/version.ts';

/** Also the longest that a silent collector can hold up a shutdown. */
const EXPORT_TIMEOUT_MS = 5_000;

/**
 * Sends spans in batches, and drops them if the collector falls behind. It is never registered globally, so no
 * library can find it and pass a trace on by itself.
 */
export function exportTo(url: string, log: Log, egress: Egress): { provider: TracerProvider; close(): Promise<void> } {
  const otlp = new OTLPTraceExporter({ url, timeoutMillis: EXPORT_TIMEOUT_MS, httpAgentOptions: egress.nodeAgent });
  const exporter: SpanExporter = {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        const { message, code } = (result.error ?? {}) as NodeJS.ErrnoException;
        if (result.error) log.warn({ spans: spans.length, reason: code ?? message }, 'spans could not be exported');
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'turnpike', 'service.version': VERSION }))
    .merge(detectResources({ detectors: [envDetector] }));
  const provider = new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] });
  // A failure has been logged above.
  return { provider, close: () => provider.shutdown().catch(() => {}) };
}
