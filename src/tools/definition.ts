import type { SourceLimits } from '../infra/limits.ts';
import { isObject, type Json, type JsonObject, jsonDigest } from '../util/json.ts';
import { shapeOfSchema } from '../util/shape.ts';
import { cut, oneLine } from '../util/text.ts';
import { type Note, UnusableTool } from './schema/findings.ts';
import { readSchema } from './schema/read.ts';
import type { ResultMark, Tool } from './source.ts';

const TITLE_CHARS = 100;
const PREVIEW_SENTENCES = 5;
const SENTENCE_CHARS = 300;
const DOMAIN_CHARS = 64;
const URI_CHARS = 2048;
const CONFIRM_SCOPES = ['always', 'batch', 'once_per_chat', 'once_per_course_per_chat'];
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** A tool that still lacks the name by which the model will know it. */
export type Definition = Omit<Tool, 'name' | 'bytes'>;

interface DefinitionRules {
  thirdParty?: boolean;
  limits: Pick<SourceLimits, 'descriptionChars' | 'schemaBytes'>;
}

/** Reads one tool in MCP's shape. Throws `UnusableTool` if it has to be dropped. */
export function readDefinition(originalName: string, raw: JsonObject, rules: DefinitionRules, note: Note): Definition {
  if (members(raw.execution).taskSupport === 'required') {
    throw new UnusableTool(
      'task_required',
      'The tool runs only as an MCP task, which Turnpike does not start. Set execution.taskSupport to "optional".',
    );
  }
  const inputSchema = readSchema(raw.inputSchema, rules.limits.schemaBytes, note);
  const annotations = members(raw.annotations);
  const meta = rules.thirdParty ? {} : members(raw._meta);
  const title = label(raw.title, TITLE_CHARS) || label(annotations.title, TITLE_CHARS);
  const description = (typeof raw.description === 'string' && raw.description.trim()) || title || originalName;
  const { descriptionChars } = rules.limits;
  if (description.length > descriptionChars) {
    note(
      'description_cut',
      `The description has ${description.length} characters, and the model sees the first ${descriptionChars}. Shorten it.`,
    );
  }
  return {
    originalName,
    title: title || label(originalName, TITLE_CHARS) || 'Unnamed tool',
    description: withReturnShape(cut(description, descriptionChars), raw.outputSchema, descriptionChars),
    inputSchema,
    ...(isObject(raw.outputSchema) && { outputSchema: raw.outputSchema }),
    mode: readMode(annotations, meta, note),
    domain: label(meta.domain, DOMAIN_CHARS) || 'other',
    alwaysAsks: word(meta.confirmation) === 'required' || CONFIRM_SCOPES.includes(word(meta.confirm)),
    resultMark: readMark(raw._meta),
    preview: readPreview(raw._meta),
    openWorld: annotations.openWorldHint === true,
    alwaysLoaded: meta['ai.sveda/alwaysLoaded'] === true,
    ...readViewUri(members(raw._meta)),
    ...(isHiddenFrom('app', raw) && { hiddenFromViews: true }),
    digest: jsonDigest(raw),
  };
}

/** Any mark but "trusted" counts as untrusted, so that a slip in the spelling errs on the safe side. */
export function readMark(meta: Json | undefined): ResultMark | undefined {
  const mark = members(meta)['turnpike/results'];
  if (mark === undefined || mark === null) return undefined;
  return word(mark) === 'trusted' ? 'trusted' : 'untrusted';
}

function readPreview(meta: Json | undefined): string[] | undefined {
  const given = members(meta)['turnpike/preview'];
  if (!given) return undefined;
  return [given]
    .flat()
    .slice(0, PREVIEW_SENTENCES)
    .flatMap((sentence) => label(sentence, SENTENCE_CHARS) || []);
}

/** MCP Apps lets a server keep a tool from the model or from its views. That only narrows, so it is believed of any server. */
export function isHiddenFrom(caller: 'model' | 'app', raw: unknown): boolean {
  const { visibility } = members(members(isObject(raw) ? raw._meta : undefined).ui);
  return visibility !== undefined && visibility !== null && ![visibility].flat().includes(caller);
}

/** The flat key is deprecated, but some servers send only that. */
function readViewUri(meta: JsonObject): Pick<Tool, 'viewUri'> {
  const uri = members(meta.ui).resourceUri ?? meta['ui/resourceUri'];
  return typeof uri === 'string' && /^ui:\/\//i.test(uri) && uri.length <= URI_CHARS ? { viewUri: uri } : {};
}

/** A script is written before its results are seen, so the model is told their shape, if there is room. */
function withReturnShape(description: string, outputSchema: Json | undefined, maxChars: number): string {
  const longer = isObject(outputSchema) && `${description}\nReturns ${shapeOfSchema(outputSchema)}`;
  return longer && longer.length <= maxChars ? longer : description;
}

function readMode({ readOnlyHint, destructiveHint }: JsonObject, meta: JsonObject, note: Note): Tool['mode'] {
  const declared = word(meta.mode);
  if (declared === 'delete') return 'delete';
  if (readOnlyHint !== true && declared !== 'read') return 'write';

  const contradicted =
    (destructiveHint ?? false) !== false || (readOnlyHint ?? true) !== true || (declared || 'read') !== 'read';
  if (!contradicted) return 'read';
  note(
    'mode_contradictory',
    'The tool is marked both as read-only and as making changes, so it counts as a write. ' +
      'Make readOnlyHint, destructiveHint and any _meta.mode agree.',
  );
  return 'write';
}

function members(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

function word(value: Json | undefined): string {
  return typeof value === 'string' ? value.trim().toLowerCase() : '';
}

/** A one-line label without invisible characters, which could hide or reorder text on a card. */
export function label(value: Json | undefined, length: number): string {
  return typeof value === 'string' ? oneLine(value.replace(INVISIBLE, ''), length) : '';
}
