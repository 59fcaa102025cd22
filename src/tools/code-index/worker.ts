// SQLite holds its thread for as long as a query takes, so the index is read on this one.
import { statSync } from 'node:fs';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { type Connection, connect } from './database.ts';
import { type Queries, queriesOf } from './queries.ts';

export type WorkerRequest = { name: keyof Queries; input: unknown } | 'close';
export type WorkerReply = { value: unknown } | { error: string };

const port = parentPort as MessagePort;
let open: { inode: bigint; database: Connection; queries: Queries } | undefined;

/** Notices when the index has been removed and built anew. */
function currentQueries(path: string): Queries {
  const { ino: inode } = statSync(path, { bigint: true });
  if (open?.inode === inode) return open.queries;
  const database = connect(path);
  const queries = queriesOf(database);
  open?.database.close();
  open = { inode, database, queries };
  return queries;
}

port.on('message', (request: WorkerRequest) => {
  if (request === 'close') return port.close();
  try {
    port.postMessage({ value: currentQueries(workerData)[request.name](request.input as never) });
  } catch (error) {
    port.postMessage({ error: (error as Error).message });
  }
});
