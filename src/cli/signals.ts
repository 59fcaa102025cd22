import { setTimeout as sleep } from 'node:timers/promises';

/** How long the last log lines may wait for their reader. */
const LAST_LINES_MS = 1000;

/** The first SIGINT or SIGTERM closes cleanly. A second one ends the process at once. */
export function closeOnSignal(close: () => Promise<void>): void {
  const signals = ['SIGINT', 'SIGTERM'] as const;
  async function onSignal(): Promise<void> {
    for (const signal of signals) process.off(signal, onSignal);
    await close();
    await Promise.race([new Promise((written) => process.stdout.write('', written)), sleep(LAST_LINES_MS)]);
    process.exit();
  }
  for (const signal of signals) process.on(signal, onSignal);
}
