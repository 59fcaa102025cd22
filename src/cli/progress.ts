import type { WriteStream } from 'node:tty';

const BAR_CELLS = 20;
const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 5_000;

export const figure = (count: number) => count.toLocaleString('en');

/** A bar that redraws itself on a terminal, and anywhere else a plain line now and then. */
export function progressOn(
  output: WriteStream,
  doing: string,
): { update(done: number, total?: number): void; clear(): void } {
  const intervalMs = output.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS;
  const clear = () => void (output.isTTY && output.write('\r\x1b[K'));
  let shownAt = -Infinity;
  return {
    clear,
    update(done, total) {
      if (performance.now() - shownAt < intervalMs) return;
      shownAt = performance.now();
      const bar = total && output.isTTY ? `[${'#'.repeat((done / total) * BAR_CELLS).padEnd(BAR_CELLS)}] ` : '';
      const line = total ? `${doing} ${bar}${figure(done)} of ${figure(total)}` : `Listing files: ${figure(done)}`;
      clear();
      output.write(output.isTTY ? line.slice(0, (output.columns || 80) - 1) : `${line}\n`);
    },
  };
}
