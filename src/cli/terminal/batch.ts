import { argumentNames, groupSimilar, type SimilarCalls } from '../../sdk/client/batches.ts';
import { type Decision, hasWarning, type ToolPart } from '../../sdk/client/index.ts';
import { choiceLabel, readChoice, showFacts } from './card.ts';
import type { Input } from './input.ts';
import { printable } from './printable.ts';
import type { Screen } from './screen.ts';

/** A longer value is shown whole, but does not widen its column. */
const MAX_PADDED_CHARS = 40;

/** The visitor's decisions, or `each` for one card at a time. Undefined leaves the calls waiting. */
type BatchAnswer = Map<string, Decision> | 'each' | undefined;

/** A line for each call, numbered from `first`. Values are JSON, so that none can pose as two columns. */
function showRows(screen: Screen, calls: SimilarCalls, first: number): void {
  const names = argumentNames(calls);
  const cell = (value: unknown) => printable(JSON.stringify(value));
  const lines = [
    ['#', ...names.map((name) => (/^[\w-]+$/.test(name) ? name : cell(name)))],
    ...calls.map(({ input, details = [] }, index) => [
      String(first + index),
      ...names.map((name) => (Object.hasOwn(input, name) ? cell(input[name]) : '-')),
      ...details.map(cell),
    ]),
  ];
  const widths = ['#', ...names].map((_, column) =>
    Math.min(MAX_PADDED_CHARS, Math.max(...lines.map((cells) => cells[column]?.length ?? 0))),
  );
  for (const cells of lines) {
    const padded = cells.map((text, column) => text.padEnd(widths[column] ?? 0));
    screen.line(`┃ ${padded.join('  ').trimEnd()}`, cells === lines[0] ? 'bold' : undefined);
  }
}

/** The rows that "3 5-9" names. Undefined unless each is between 1 and `count`. */
function readRows(list: string, count: number): number[] | undefined {
  const rows = new Set<number>();
  for (const range of list.split(/[ ,]+/)) {
    const [, from = 0, to = from] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
    if (Number(from) < 1 || Number(to) < Number(from) || Number(to) > count) return undefined;
    for (let row = Number(from); row <= Number(to); row++) rows.add(row);
  }
  return [...rows];
}

/** One card for many calls. It does not take "y", which a pipe may have meant for the first call alone. */
export class BatchCard {
  readonly #screen: Screen;
  readonly #input: Input;
  readonly #groups: SimilarCalls[];
  readonly #calls: ToolPart[];
  /** A grant covers one tool, so a card of several offers them only under `each`. */
  readonly #grants: Decision[];
  #skipped = new Set<number>();

  constructor(screen: Screen, input: Input, calls: ToolPart[]) {
    this.#screen = screen;
    this.#input = input;
    this.#groups = groupSimilar(calls);
    this.#calls = this.#groups.flat();
    const choices = this.#groups.length === 1 ? (calls[0]?.choices ?? []) : [];
    this.#grants = choices.filter((choice) => choice !== 'approve' && choice !== 'deny');
  }

  async ask(): Promise<BatchAnswer> {
    this.#show();
    for (;;) {
      const answer = (await this.#input.readAnswer('Your choice: '))?.toLowerCase();
      if (answer === undefined || answer === '/quit') return undefined;
      if (answer === 'each') return answer;
      const rows = answer.startsWith('skip ') && readRows(answer.slice('skip '.length), this.#calls.length);
      const decision = this.#decisionIn(answer);
      if (rows) {
        this.#skipped = new Set([...this.#skipped, ...rows]);
        this.#screen.line(this.#choices(), 'yellow');
        continue;
      }
      if (decision === 'deny' || (decision && (await this.#confirmWarnings()))) {
        return new Map(this.#calls.map((call, at) => [call.toolCallId, this.#skipped.has(at + 1) ? 'deny' : decision]));
      }
      this.#screen.line(`Nothing was decided. Type one of: ${this.#choices()}`, 'yellow');
      if (!this.#input.interactive) return undefined;
    }
  }

  get #chosen(): ToolPart[] {
    return this.#calls.filter((_, at) => !this.#skipped.has(at + 1));
  }

  #decisionIn(answer: string): Decision | undefined {
    if (answer === 'all') return 'approve';
    return answer === 'none' ? 'deny' : readChoice({ choices: this.#grants }, answer);
  }

  #show(): void {
    this.#screen.line(`┏ Approval needed for ${this.#calls.length} calls`, 'yellow');
    for (const calls of this.#groups) {
      showRows(this.#screen, calls, this.#calls.indexOf(calls[0]) + 1);
      showFacts(this.#screen, { ...calls[0], summary: undefined, details: undefined });
    }
    // The first tables may have scrolled out of sight.
    for (const calls of this.#groups.length > 1 ? this.#groups : []) {
      this.#screen.line(`┃ In all     ${calls.length} × ${calls[0].title}`, hasWarning(calls[0]) ? 'red' : 'bold');
    }
    this.#screen.line(`┗ ${this.#choices()}`, 'yellow');
  }

  #choices(): string {
    const { size } = this.#skipped;
    const decisions = [`[all] Approve ${this.#chosen.length}${size ? `, reject ${size}` : ''}`, '[none] Reject all'];
    if (this.#chosen.some(hasWarning)) decisions.reverse();
    return [...decisions, '[skip 2 4-6] Untick rows', '[each] One by one', ...this.#grants.map(choiceLabel)].join(
      '   ',
    );
  }

  async #confirmWarnings(): Promise<boolean> {
    const warned = this.#chosen.filter(hasWarning).length;
    if (warned === 0) return true;
    this.#screen.line(`There is a warning on ${warned} of these ${this.#chosen.length}.`, 'red');
    return (await this.#input.readAnswer('Type "anyway" to approve them: '))?.toLowerCase() === 'anyway';
  }
}
