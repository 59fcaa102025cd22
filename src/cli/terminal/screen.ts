import { styleText } from 'node:util';
import { printable, printableProse } from './printable.ts';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** Prefixes every line that the model writes, so that it cannot fake a card or an outcome. */
const MARGIN = '│ ';

/** All of the chat's output goes through this class, which escapes control characters. */
export class Screen {
  #midLine = false;

  line(text = '', style?: Style): void {
    this.endLine();
    const safe = printable(text);
    process.stdout.write(`${style ? styleText(style, safe) : safe}\n`);
  }

  /** A piece of an answer. */
  prose(text: string): void {
    const pieces = printableProse(text).match(/[^\n]*\n|[^\n]+/g) ?? [];
    const marked = pieces.map((piece) => {
      const margin = this.#midLine ? '' : styleText('dim', MARGIN);
      this.#midLine = !piece.endsWith('\n');
      return margin + piece;
    });
    process.stdout.write(marked.join(''));
  }

  endLine(): void {
    if (this.#midLine) process.stdout.write('\n');
    this.#midLine = false;
  }
}
