/** The first SIGINT or SIGTERM closes cleanly. A second one ends the process at once. */
export function closeOnSignal(close: () => Promise<void>): void {
  const signals = ['SIGINT', 'SIGTERM'] as const;
  async function onSignal(): Promise<void> {
    for (const signal of signals) process.off(signal, onSignal);
    await close();
    process.exit();
  }
  for (const signal of signals) process.on(signal, onSignal);
}
