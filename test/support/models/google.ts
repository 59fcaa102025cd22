import { readImage } from './images.ts';
import { demand, demandToolNames, nodesOf, token, USAGE } from './rules.ts';

const SCHEMA_KEYS =
  /^(type|format|title|description|nullable|enum|default|example|items|properties|required|anyOf|propertyOrdering|pattern|m(in|ax)(imum|Length|Items|Properties))$/;
const FOREIGN_SIGNATURE = 'skip_thought_signature_validator';

const imageOf = ({ inlineData }) =>
  inlineData ? readImage(inlineData.mimeType, inlineData.data, ['image/png', 'image/jpeg', 'image/webp']) : [];

/** Gemini 3's `streamGenerateContent`. */
export function google() {
  const signatures = new Set();
  const signatureByCall = new Map();

  function readTools(body) {
    const declarations = body.tools?.[0]?.functionDeclarations ?? [];
    demand(declarations.length <= 512, 'At most 512 function declarations can be specified.');
    demandToolNames(declarations, /^[A-Za-z_][\w.:-]{0,127}$/);
    for (const [index, { parameters, parametersJsonSchema }] of declarations.entries()) {
      const rule = (holds, text) => demand(holds, `${text} at 'tools[0].function_declarations[${index}].parameters'`);
      rule(!(parameters && parametersJsonSchema), 'Two schemas');
      for (const node of nodesOf(parameters)) {
        const names = Object.keys(node.properties ?? {});
        for (const key of Object.keys(node)) rule(SCHEMA_KEYS.test(key), `Unknown name "${key}"`);
        rule(typeof node.type === 'string' || node.anyOf, 'Missing type');
        rule(node.type !== 'array' || (node.items && !Array.isArray(node.items)), 'Missing items');
        rule(
          (node.enum ?? []).every((value) => typeof value === 'string'),
          'Invalid enum value',
        );
        rule(
          names.every((name) => /^[A-Za-z_]\w{0,63}$/.test(name)),
          'Invalid parameter name',
        );
        rule(
          (node.required ?? []).every((name) => names.includes(name)),
          'Required property is not defined',
        );
      }
    }
    return declarations.map((tool) => ({ name: tool.name, schema: tool.parameters ?? tool.parametersJsonSchema }));
  }

  function read(body) {
    const tools = readTools(body);
    const entries = [];
    let waiting = 0;
    for (const { role, parts } of body.contents) {
      demand(parts.length > 0, 'contents.parts must not be empty.');
      const responses = parts.filter((part) => part.functionResponse).map((part) => part.functionResponse.response);
      demand(
        responses.length === waiting,
        'Please ensure that the number of function response parts is equal to the number of function call parts.',
      );
      demand(
        responses.every((response) => typeof response === 'object'),
        'function_response.response must be an object.',
      );
      for (const { thoughtSignature } of parts.filter((part) => part.thoughtSignature)) {
        demand(
          signatures.has(thoughtSignature) || thoughtSignature === FOREIGN_SIGNATURE,
          'Corrupted thought signature.',
        );
      }
      const calls = parts.filter((part) => part.functionCall);
      waiting = calls.length;
      if (waiting > 0) {
        const [{ functionCall, thoughtSignature }] = calls;
        const expected = signatureByCall.get(functionCall.id) ?? thoughtSignature;
        demand(thoughtSignature && thoughtSignature === expected, 'Function call is missing a thought_signature.');
      }
      entries.push(...responses.map((response) => ({ result: response.content })));
      if (role === 'user' && responses.length === 0)
        entries.push({ user: parts.flatMap((part) => part.text ?? []).join('\n\n'), images: parts.flatMap(imageOf) });
    }
    demand(body.contents.at(-1).role === 'user', 'Please ensure that the request ends with a user role.');
    return { instructions: body.systemInstruction?.parts.map((part) => part.text).join('\n\n') ?? '', tools, entries };
  }

  async function* write({ text, reasoning, calls, end }) {
    const chunk = (parts, finishReason) => ({ candidates: [{ content: { role: 'model', parts }, finishReason }] });
    const thoughtSignature = token('sig');
    signatures.add(thoughtSignature);
    for (const piece of [reasoning || []].flat()) yield chunk([{ text: piece, thought: true }]);
    for await (const piece of text) yield chunk([{ text: piece }]);
    for (const [index, { name, input = {} }] of calls.entries()) {
      const id = token('fc-');
      if (index === 0) signatureByCall.set(id, thoughtSignature);
      yield chunk([{ functionCall: { id, name, args: input }, ...(index === 0 && { thoughtSignature }) }]);
    }
    if (end === 'error') yield { error: { code: 503, message: 'The model is overloaded.', status: 'UNAVAILABLE' } };
    if (end === 'error' || end === 'cut') return;
    const usageMetadata = {
      promptTokenCount: USAGE.promptTokens,
      cachedContentTokenCount: USAGE.cachedTokens,
      candidatesTokenCount: USAGE.completionTokens - 5,
      thoughtsTokenCount: 5,
    };
    const last = { text: '', ...(calls.length === 0 && { thoughtSignature }) };
    yield { ...chunk([last], end === 'length' ? 'MAX_TOKENS' : 'STOP'), usageMetadata };
  }

  return {
    modelName: 'gemini-3-pro',
    basePath: '',
    path: /^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/,
    keyHeader: 'x-goog-api-key',
    keyVariable: 'GEMINI_API_KEY',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    error: (message, code) => ({ error: { code, message, status: code >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT' } }),
    read,
    write,
  };
}
