import type { SourceKind } from '../../protocol/sources.ts';
import { type Decision, hasWarning, type ToolPart } from '../../sdk/client/index.ts';
import { oneLine } from '../../util/text.ts';
import { printableJson } from './printable.ts';
import type { Screen } from './screen.ts';

const DETAIL_CHARS = 1000;

/** The first of `words` is shown. A lasting grant needs a whole word, so that one wrong key cannot give it. */
const CHOICES: Record<Decision, { label: string; words: string[] }> = {
  approve: { label: 'Approve', words: ['y', 'yes', 'approve'] },
  deny: { label: 'Reject', words: ['n', 'no', 'reject'] },
  approve_for_chat: { label: 'Allow for this chat', words: ['chat', 'allow for this chat'] },
  approve_for_task: { label: 'Allow for this task', words: ['task', 'allow for this task'] },
  always_allow: { label: 'Always allow', words: ['always', 'always allow'] },
};

/** The kind comes before the name, because an app chooses its name and could pose as the host. */
const LABELS: Record<SourceKind, (name: string) => string> = {
  host: (name) => `host: ${name}`,
  server: (name) => `connected server: ${name}`,
  app: (name) => `third-party app: ${name}`,
  connector: (name) => `connected service: ${name}`,
  page: (name) => `page: ${name}`,
  builtin: () => 'built in',
};

export function sourceOf({ source }: ToolPart): string {
  return source ? LABELS[source.kind](source.name) : 'no source';
}

export function showCard(screen: Screen, card: ToolPart): void {
  const [firstLine, ...moreLines] = printableJson(card.input);
  screen.line('┏ Approval needed', 'yellow');
  // The arguments can be long, so the tool and source come after them, next to the prompt.
  screen.line(`┃ Arguments  ${firstLine}`);
  for (const line of moreLines) screen.line(`┃            ${line}`);
  showFacts(screen, card);
  screen.line(`┗ ${choicesOf(card)}`, 'yellow');
}

/** The lines of a card that name its tool and say why it asks. */
export function showFacts(screen: Screen, card: ToolPart): void {
  screen.line(`┃ Tool       ${card.title === card.toolName ? card.title : `${card.title} (${card.toolName})`}`, 'bold');
  screen.line(`┃ Source     ${sourceOf(card)}`);
  for (const line of [card.summary ?? [], card.details ?? []].flat())
    screen.line(`┃ Details    ${oneLine(line, DETAIL_CHARS)}`);
  if (hasWarning(card)) screen.line(`┃ Warning    ${card.explanation}`, 'red');
  else screen.line(`┃ Why        ${card.explanation}`);
}

export const choiceLabel = (choice: Decision): string => `[${CHOICES[choice].words[0]}] ${CHOICES[choice].label}`;

/** A card with a warning leads with Reject. */
export function choicesOf(card: ToolPart): string {
  const { choices = [] } = card;
  const ordered = hasWarning(card) ? new Set<Decision>(['deny', ...choices]) : choices;
  return [...ordered].map(choiceLabel).join('   ');
}

/** Undefined unless the answer names a choice that this card offers. */
export function readChoice({ choices = [] }: Pick<ToolPart, 'choices'>, answer: string): Decision | undefined {
  return choices.find((choice) => CHOICES[choice].words.includes(answer.trim().toLowerCase()));
}
