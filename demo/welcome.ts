/** What the terminal shows once the demo is running. */
export function welcome({ origin, models, dataDir }: { origin: string; models?: string; dataDir: string }): string {
  const model = models || 'a scripted stand-in, not an AI model. Set TURNPIKE_MODELS for a real one.';
  return `
The Turnpike demo is running. Open ${origin}

Or chat from a second terminal in this folder: npx --no turnpike chat

Things to ask:
  Where is order 1042?              A read runs at once.
  Refund $14 on order 1042          A write waits for your approval, even across a restart.
  Chart refunds by month            A script adds up a year of refunds.
  Ship every order that is waiting  One card approves them all, and each ships once.
  Show my reviews                   Install Shady Reviews first: it tries to misuse the assistant.
  Show my sales every minute        A task runs with the page closed. Its results wait in the inbox.

Model: ${model}
Data:  ${dataDir} (delete it to start afresh)
Press Ctrl+C to stop.`;
}
