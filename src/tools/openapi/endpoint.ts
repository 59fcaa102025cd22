// Reads how an operation is called, the same way for Swagger 2.0 and OpenAPI 3.
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { itemsOf } from '../../util/json-schema.ts';
import { quote, UnusableTool } from '../schema/findings.ts';
import { follow, membersOf, textOf } from './document.ts';
import type { Operation } from './operations.ts';
import { isReserved, type Reserved } from './reserved.ts';
import { inputSchemaOf, isFile, propertiesIn } from './schema.ts';

export type Style = {
  /** One of OpenAPI's styles, `tabDelimited`, or `json`. */
  style: string;
  explode: boolean;
};

type Parameter = Style & {
  /** The tool's name for it. That differs from `name` only where two would be equal. */
  argument: string;
  name: string;
  in: 'path' | 'query' | 'header';
};

export type Body = {
  mediaType: string;
  format: 'json' | 'form' | 'multipart' | 'text';
  /** The fields of a form whose style the document gives. */
  styles: Record<string, Style>;
  files: string[];
};

/** All that turns a tool's arguments into a request. */
export type Endpoint = { method: string; path: string; parameters: Parameter[]; body?: Body };

export const PATH_VARIABLE = /\{([^{}]+)\}/g;
/** A variable as Express or Flask writes it, which is often copied into a document. */
const ROUTER_VARIABLE = /(?<=\/):(\w+)|<(?:\w+:)?(\w+)>/;
export const JSON_TYPE = /^[\w*-]+\/([\w.*-]+\+)?json\b|^\*\/\*/i;
const FORM_TYPE = 'application/x-www-form-urlencoded';
const BODY_FORMATS = [
  ['json', /^application\/json\s*(;|$)/i],
  ['json', JSON_TYPE],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\/form-data/i],
  ['text', /^/],
] as const;
const COLLECTION_STYLES: Record<string, string> = {
  ssv: 'spaceDelimited',
  pipes: 'pipeDelimited',
  tsv: 'tabDelimited',
};

/** Throws `UnusableTool`. */
export function readEndpoint(document: JsonObject, operation: Operation, reserved: Reserved) {
  const { method, path } = operation;
  if (!path.startsWith('/')) throw unusable(`Its path ${quote(path)} does not start with "/".`);
  const routerVariable = ROUTER_VARIABLE.exec(path);
  if (routerVariable) {
    const [written, ...names] = routerVariable;
    throw unusable(`Its path has ${quote(written)}, which would be sent as it stands. Write "{${names.join('')}}".`);
  }
  const declared = declaredParameters(document, operation).filter(
    (parameter) => !isReserved(reserved, textOf(parameter.in), textOf(parameter.name)),
  );
  const cookie = declared.find((parameter) => parameter.in === 'cookie' && parameter.required === true);
  if (cookie) throw unusable(`It needs the cookie ${quote(cookie.name)}, and cookies are never sent.`);

  const body = readBody(document, operation, declared);
  const properties = new Map<string, Json>();
  const required: string[] = [];
  const parameters: Parameter[] = [];
  for (const place of ['path', 'query', 'header'] as const) {
    for (const parameter of declared.filter((one) => one.in === place)) {
      const name = textOf(parameter.name);
      let argument = name;
      while (properties.has(argument) || (body && argument === 'body')) argument = `${place}_${argument}`;
      properties.set(argument, schemaOf(parameter));
      if (parameter.required === true || place === 'path') required.push(argument);
      parameters.push({ argument, name, in: place, ...styleOf(document, parameter) });
    }
  }
  if (body) properties.set('body', body.schema);
  if (body?.required) required.push('body');

  const root = { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false };
  const endpoint: Endpoint = { method, path, parameters, ...(body && { body: body.sent }) };
  return { endpoint, inputSchema: inputSchemaOf(document, root, body?.sent.format === 'multipart') };
}

const unusable = (message: string) => new UnusableTool('operation_unusable', message);

/** The operation's own parameters replace its path's. The path's template decides which path parameters there are. */
function declaredParameters(document: JsonObject, { path, spec, pathItem }: Operation): JsonObject[] {
  const inTemplate = [...path.matchAll(PATH_VARIABLE)].map(([, name]) => ({ in: 'path', name: name as string }));
  const listed = [...itemsOf(pathItem.parameters), ...itemsOf(spec.parameters)]
    .map((parameter) => follow(document, parameter))
    .filter((parameter) => parameter.in !== 'path' || inTemplate.some(({ name }) => name === parameter.name))
    .filter((parameter) => parameter.in === 'body' || textOf(parameter.name));
  const all = [...inTemplate.map((parameter) => ({ ...parameter, type: ['string', 'integer'] })), ...listed];
  return [...new Map(all.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()];
}

/** In Swagger a parameter is its own schema. */
function schemaOf({ required, schema, content, ...parameter }: JsonObject): JsonObject {
  const given = schema ?? membersOf(itemsOf(content)[0]).schema ?? parameter;
  const { description } = parameter;
  return { ...membersOf(given), ...(description && { description }) };
}

function styleOf(document: JsonObject, parameter: JsonObject): Style {
  const usual = parameter.in === 'path' || parameter.in === 'header' ? 'simple' : 'form';
  const format = textOf(parameter.collectionFormat);
  if (document.swagger) return { style: COLLECTION_STYLES[format] ?? usual, explode: format === 'multi' };
  const mediaType = textOf(parameter.contentType) || Object.keys(membersOf(parameter.content))[0];
  const style = mediaType && JSON_TYPE.test(mediaType) ? 'json' : textOf(parameter.style) || usual;
  return { style, explode: typeof parameter.explode === 'boolean' ? parameter.explode : style === 'form' };
}

function readBody(document: JsonObject, { spec, method }: Operation, parameters: JsonObject[]) {
  // Documents that are written by hand mix the two versions' ways, whichever version they name.
  const { content, required, description } = spec.requestBody
    ? follow(document, spec.requestBody)
    : swaggerBody(document, spec, parameters);
  const [chosen] = BODY_FORMATS.flatMap(([format, pattern]) =>
    Object.entries(membersOf(content))
      .filter(([mediaType]) => pattern.test(mediaType))
      .map(([mediaType, media]) => ({ format, mediaType, media: membersOf(media) })),
  );
  if (!chosen) return undefined;
  const { format, mediaType, media } = chosen;
  const schema = follow(document, media.schema);
  const fields = propertiesIn(document, schema, ['allOf', 'anyOf', 'oneOf']);
  // Stripe gives every read a form with no fields.
  const isEmpty = Object.keys(fields).length === 0 && !schema.items && !schema.patternProperties;
  if (isEmpty && (method === 'GET' || schema.additionalProperties === false)) return undefined;
  if (format === 'text' && (schema.properties || schema.type === 'object')) {
    throw unusable(`Its body is an object in ${quote(mediaType)}. Accept JSON, a form or multipart too.`);
  }

  const styled = Object.entries(membersOf(media.encoding)).filter(([, encoding]) => isObject(encoding));
  function isFileField(given: Json | undefined): boolean {
    const field = follow(document, given);
    // An optional file is often a choice between a file and null.
    const forms = [field, ...itemsOf(field.anyOf ?? field.oneOf ?? field.allOf).map((one) => follow(document, one))];
    return forms.some((form) => isFile(form) || isFile(follow(document, form.items)));
  }
  const sent: Body = {
    mediaType: mediaType.includes('*') ? (format === 'json' ? 'application/json' : 'text/plain') : mediaType,
    format,
    styles: Object.fromEntries(styled.map(([name, encoding]) => [name, styleOf(document, membersOf(encoding))])),
    files: format === 'multipart' ? Object.keys(fields).filter((name) => isFileField(fields[name])) : [],
  };
  const given: JsonObject = format === 'text' ? { type: 'string' } : membersOf(media.schema);
  const typed: JsonObject = format === 'form' || format === 'multipart' ? { type: 'object' } : {};
  return { sent, required: required === true, schema: { ...(description && { description }), ...given, ...typed } };
}

/** Swagger's `body` or `formData` parameters, as the `requestBody` of OpenAPI 3. */
function swaggerBody(document: JsonObject, spec: JsonObject, parameters: JsonObject[]): JsonObject {
  const consumes = itemsOf(spec.consumes ?? document.consumes).map(String);
  const fields = parameters.filter((parameter) => parameter.in === 'formData');
  if (fields.length === 0) {
    const { schema, ...body } = parameters.find((parameter) => parameter.in === 'body') ?? {};
    const mediaTypes = consumes.length > 0 ? consumes : ['application/json'];
    return schema ? { ...body, content: Object.fromEntries(mediaTypes.map((type) => [type, { schema }])) } : {};
  }
  const byName = (read: (field: JsonObject) => Json) => Object.fromEntries(fields.map((one) => [one.name, read(one)]));
  const required = fields.filter((field) => field.required === true).map(({ name }) => textOf(name));
  const isMultipart =
    fields.some(isFile) || (consumes.includes('multipart/form-data') && !consumes.includes(FORM_TYPE));
  const media = { schema: { properties: byName(schemaOf), required }, encoding: byName((field) => field) };
  return { required: required.length > 0, content: { [isMultipart ? 'multipart/form-data' : FORM_TYPE]: media } };
}
