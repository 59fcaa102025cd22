import type { Field, QuestionAnswer, QuestionView, ToolPart } from '../../sdk/client/index.ts';
import { validationError } from '../../tools/elicitation/fields.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { sourceOf } from './card.ts';
import type { Screen } from './screen.ts';

/** Undefined once there is nothing more to read, or the question has closed. */
type Read = (prompt: string, mayBeBlank?: boolean) => Promise<string | undefined>;

const YES = /^y(es)?$/i;
const NO = /^no?$/i;
/** The entry that leaves a field empty although it has a default. */
const NONE = '-';

/** Shows a server's question and reads the answer. */
export async function askQuestion(
  screen: Screen,
  call: ToolPart,
  question: QuestionView,
  read: Read,
): Promise<QuestionAnswer | undefined> {
  screen.line('┏ Question', 'yellow');
  // The message can be long, so its source comes after it, next to the prompt.
  for (const line of question.message.split('\n')) screen.line(`┃ > ${line}`);
  if (question.mode === 'url') {
    screen.line(`┃ Link   ${question.url}`);
    screen.line(`┃ Site   ${question.host}`, 'bold');
  }
  screen.line(`┃ From   ${sourceOf(call)}, during ${call.title}`, 'bold');
  const yes = question.mode === 'url' ? 'I have opened it and am done' : 'Answer (never give a password)';
  screen.line(`┗ [y] ${yes}   [n] Decline`, 'yellow');
  const goesOn = await confirm('Your choice (y/n): ', read);
  if (!goesOn) return goesOn === false ? { action: 'decline' } : undefined;
  if (question.mode === 'url' || question.fields.length === 0) return { action: 'accept' };

  for (;;) {
    const values: [string, Json][] = [];
    for (const field of question.fields) {
      const value = await askField(screen, field, read);
      if (value === undefined) return undefined;
      values.push([field.name, value]);
    }
    const content: JsonObject = Object.fromEntries(values);
    const sends = await confirm('Send these answers (y), or enter them again (n)? ', read);
    if (sends !== false) return sends && { action: 'accept', content };
  }
}

async function confirm(prompt: string, read: Read): Promise<boolean | undefined> {
  for (;;) {
    const entry = await read(prompt);
    if (entry === undefined) return undefined;
    if (YES.test(entry) || NO.test(entry)) return YES.test(entry);
  }
}

async function askField(screen: Screen, field: Field, read: Read): Promise<Json | undefined> {
  const { title, description, options = [], required } = field;
  screen.line(`${title} (${hintsOf(field).join('; ')})`, 'bold');
  if (description) screen.line(`  ${description}`, 'dim');
  for (const [index, option] of options.entries()) screen.line(`  ${index + 1}. ${option.title}`);
  for (;;) {
    const entry = await read('  = ', true);
    if (entry === undefined) return undefined;
    const value = entry === '' ? (field.default ?? null) : entry === NONE ? null : parse(field, entry);
    const flaw = value === null ? required && 'is required' : validationError(field, value);
    if (!flaw) return value;
    screen.line(`  ${title} ${flaw}.`, 'yellow');
  }
}

function hintsOf({ type, format, options, required, default: preset }: Field): string[] {
  const choice = type === 'array' ? 'numbers, with commas between' : options && 'one number';
  const shown = [preset ?? []].flat().map((value) => options?.find((option) => option.value === value)?.title ?? value);
  return [
    choice ?? format ?? { boolean: 'y/n', string: 'text' }[type as string] ?? type,
    ...(preset === undefined ? [] : [`Enter for ${shown.join(', ') || 'none'}`]),
    ...(required ? [] : [`${preset === undefined ? 'Enter' : NONE} to skip`]),
  ];
}

/** An entry that cannot be parsed is passed on, so that validation can say what is wrong with it. */
function parse({ type, options }: Field, entry: string): Json {
  const chosen = (number: string) => options?.[Number(number) - 1]?.value ?? number;
  if (type === 'array')
    return entry
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(chosen);
  if (type === 'boolean') return YES.test(entry) || (NO.test(entry) ? false : entry);
  return type === 'string' ? chosen(entry) : Number(entry);
}
