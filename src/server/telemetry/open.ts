import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { Settings } from '../config/settings.ts';
import type { Tracing } from './tracing.ts';

/** Unless the settings ask for spans, there is no tracing, and none of its code is loaded. */
export async function openTracing(settings: Settings, log: Log, egress: Egress): Promise<Tracing | undefined> {
  const { tracerProvider, tracesUrl, traceContent: content } = settings;
  const destination = tracerProvider
    ? { provider: tracerProvider, async close() {} }
    : tracesUrl && (await import('./otlp.ts')).exportTo(tracesUrl, log, egress);
  if (!destination) return undefined;
  const { Tracing } = await import('./tracing.ts');
  return new Tracing({ ...destination, content });
}
