import type { Field, FieldValue, Question } from '../../protocol/questions.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { validationError } from '../elicitation/fields.ts';
import { Failure } from './failure.ts';
import { sanitize } from './sanitize.ts';
import type { Secrets } from './secrets.ts';

const QUESTION_CHARS = 32_768;
const QUESTION_DEPTH = 10;
const MESSAGE_CHARS = 4_000;
const URL_CHARS = 4_000;
const FIELDS = 32;
const TITLE_CHARS = 200;
const DESCRIPTION_CHARS = 1_000;
const TYPES = ['string', 'number', 'integer', 'boolean', 'array'] as const;
const FORMATS = ['email', 'uri', 'date', 'date-time'] as const;
const BOUNDS = {
  string: ['minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  array: ['minItems', 'maxItems'],
  boolean: [],
};
/** Control characters, and those that reorder the text around them. */
const MISLEADING = /[^\P{Cc}\n\t]|[\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export const invalidQuestion = (why: string) =>
  new Failure('question', `asked a question that cannot be shown, since ${why}`);

const plain = (text: Json | undefined) => (typeof text === 'string' ? text.replace(MISLEADING, '').trim() : '');
const label = (text: Json | undefined, length = TITLE_CHARS) => oneLine(plain(text), length);

/** Reads the parameters of `elicitation/create`. Throws a `Failure` that repeats none of the server's words. */
export function readQuestion(sent: Json | undefined, secrets: Secrets): Question {
  const params = sanitize(sent ?? null, secrets, QUESTION_DEPTH);
  if (!isObject(sent) || !isObject(params)) throw invalidQuestion('it has no parameters');
  if (JSON.stringify(params).length > QUESTION_CHARS) throw invalidQuestion(`it is over ${QUESTION_CHARS} characters`);
  const message = plain(params.message);
  // A long message is refused, since truncating it could change what the visitor agrees to.
  if (message.length > MESSAGE_CHARS) throw invalidQuestion(`its message is over ${MESSAGE_CHARS} characters`);
  if (params.mode === 'url') {
    if (params.url !== sent.url) throw invalidQuestion("its link holds a credential or the server's own URL");
    return { mode: 'url', message, ...readLink(params.url) };
  }
  if ((params.mode ?? 'form') !== 'form') throw invalidQuestion('its mode is neither "form" nor "url"');
  const { properties, required } = isObject(params.requestedSchema) ? params.requestedSchema : ({} as JsonObject);
  const entries = isObject(properties) ? Object.entries(properties) : [];
  if (entries.length > FIELDS) throw invalidQuestion(`it has more than ${FIELDS} fields`);
  const isRequired = (name: string) => Array.isArray(required) && required.includes(name);
  return { mode: 'form', message, fields: entries.map(([name, schema]) => readField(name, schema, isRequired(name))) };
}

/** Returns the URL in ASCII, so that a host spelt with lookalike letters shows as punycode. */
function readLink(text: Json | undefined): { url: string; host: string } {
  const url = typeof text === 'string' && URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:') throw invalidQuestion('its link is not an https address');
  if (url.username || url.password) throw invalidQuestion('its link has a user name before the host');
  if (url.href.length > URL_CHARS) throw invalidQuestion(`its link is over ${URL_CHARS} characters`);
  return { url: url.href, host: url.host };
}

function readField(name: string, sent: Json, required: boolean): Field {
  const schema = withoutNull(isObject(sent) ? sent : {});
  const options = optionsOf(schema.type === 'array' && isObject(schema.items) ? schema.items : schema);
  const type = TYPES.find((known) => known === (schema.type ?? (options && 'string')));
  if (!type || (options ? type !== 'string' && type !== 'array' : type === 'array')) {
    throw invalidQuestion('a field is not text, a number, a boolean or a choice among strings');
  }
  const [min, max] = BOUNDS[type].map((key) => schema[key]).map((n) => (typeof n === 'number' ? n : undefined));
  const field: Field = {
    name,
    type,
    required,
    options,
    min,
    max,
    title: label(schema.title) || label(name),
    description: label(schema.description, DESCRIPTION_CHARS) || undefined,
    format: type === 'string' ? FORMATS.find((known) => known === schema.format) : undefined,
  };
  return validationError(field, schema.default) ? field : { ...field, default: schema.default as FieldValue };
}

/** Python and Go write an optional field as a choice between its type and null. */
function withoutNull(schema: JsonObject): JsonObject {
  const { type, anyOf, ...rest } = schema;
  const types = Array.isArray(type) ? type.filter((one) => one !== 'null') : [];
  if (types.length === 1) return { ...schema, type: types[0] as Json };
  const [only, ...others] = Array.isArray(anyOf) ? anyOf.filter((one) => !isObject(one) || one.type !== 'null') : [];
  return isObject(only) && only.type && others.length === 0 ? { ...only, ...rest } : schema;
}

function optionsOf({ enum: values, enumNames, oneOf, anyOf }: JsonObject): Field['options'] {
  const listed = values ?? oneOf ?? anyOf;
  if (!Array.isArray(listed)) return undefined;
  if (listed.length === 0) throw invalidQuestion('a choice has no options');
  return listed.map((option, index) => {
    const [value, title] = isObject(option)
      ? [option.const, option.title]
      : [option, Array.isArray(enumNames) ? enumNames[index] : undefined];
    if (typeof value !== 'string') throw invalidQuestion('an option is not a string');
    return { value, title: label(title) || label(value) };
  });
}
