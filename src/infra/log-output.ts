import { type DestinationStream, type LevelWithSilent, type Logger, pino } from 'pino';

/** How much may wait for a reader of standard output that has fallen behind. */
const BACKLOG_CHARS = 4 * 1024 * 1024;
const REPORT_AFTER_MS = 1000;

/** Takes one line, and calls `onLost` if it cannot be written. */
type Output = (line: string, onLost: () => void) => void;

const ignore = () => {};

/** Without a listener, a write that fails on a full disk or a closed pipe ends the process. */
export function surviveWriteErrors(stream: NodeJS.WriteStream): void {
  stream.off('error', ignore).on('error', ignore);
}

/** Pino's own destination retries without end, and at exit does so on the event loop. */
function standardOutput(): Output {
  const { stdout } = process;
  surviveWriteErrors(stdout);
  let mayBeMidLine = false;
  return (line, onLost) => {
    if (stdout.writableLength > BACKLOG_CHARS) return onLost();
    const text = mayBeMidLine ? `\n${line}` : line;
    mayBeMidLine = false;
    stdout.write(text, (error) => {
      if (!error) return;
      mayBeMidLine = true;
      onLost();
    });
  };
}

function outputTo(destination: DestinationStream): Output {
  return (line, onLost) => {
    try {
      destination.write(line);
    } catch {
      onLost();
    }
  };
}

/** A log that never waits and never throws. It counts the lines that it could not write, and says so once it can. */
export function createLog(level: LevelWithSilent, destination?: DestinationStream): Logger {
  const output = destination ? outputTo(destination) : standardOutput();
  const formatters = { level: (label: string) => ({ level: label }) };
  let lost = 0;

  function lose(lines: number): void {
    if (lost === 0) setTimeout(report, REPORT_AFTER_MS).unref();
    lost += lines;
  }

  function report(): void {
    const lines = lost;
    lost = 0;
    pino({ formatters }, { write: (line) => output(line, () => lose(lines)) }).warn({ lines }, 'log lines were lost');
  }

  return pino({ level, formatters }, { write: (line) => output(line, () => lose(1)) });
}
