import type { ExportRecord } from '../../platform/lifecycle/export.ts';
import { HOUR_MS } from '../../util/time.ts';
import { HostError, type Send, segment } from './connection.ts';

/** Erasing or exporting a large tenant takes minutes. */
export const LONG_JOB_MS = HOUR_MS;

/** Export and erasure, for the tenant `id` at the path `tenant`. */
export function dataClient(send: Send, tenant: string, id: string) {
  const visitor = (visitorId: string) => `${tenant}/visitors/${segment(visitorId)}`;
  return {
    /** Every record of the tenant, as it arrives. The loop throws if the export is cut short. */
    export: () => readExport(send, `${tenant}/export`),
    exportVisitor: (visitorId: string) => readExport(send, `${visitor(visitorId)}/export`),
    /** Deletes the tenant and all its data for good. If this rejects, call it again. */
    erase: () => send('POST', `${tenant}/erase`, { confirm: id }, LONG_JOB_MS),
    eraseVisitor: (visitorId: string) => send('POST', `${visitor(visitorId)}/erase`, undefined, LONG_JOB_MS),
  };
}

async function* readExport(send: Send, path: string): AsyncGenerator<ExportRecord> {
  let rest = '';
  for await (const text of send.stream(path, LONG_JOB_MS)) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const line of lines) {
      const record: ExportRecord = JSON.parse(line);
      if (record.type === 'end') return;
      yield record;
    }
  }
  throw new HostError(0, 'unexpected_reply', 'The export was cut short. Ask for it again.');
}
