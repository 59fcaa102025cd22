import { z } from 'zod';
import { isObject } from '../util/json.ts';
import { explainSetting } from '../util/spelling.ts';
import type { Model } from './model.ts';

const PROVIDERS = ['anthropic', 'openai', 'google', 'azure', 'bedrock', 'vertex', 'compatible'] as const;
export type Provider = (typeof PROVIDERS)[number];

const SDK_VERSIONS = ['v2', 'v3', 'v4'];

/** A language model from an AI SDK provider package. The type is minimal, so that any version of the SDK fits. */
export interface SdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

const modelId = z.string('A model needs an id, such as "anthropic/claude-sonnet-5-5".').transform((text, context) => {
  const [prefix = '', ...rest] = text.split('/');
  const provider = PROVIDERS.find((known) => known === prefix.trim().toLowerCase());
  const name = rest.join('/').trim();
  if (provider && name) return { provider, name };
  const prefixes = PROVIDERS.map((known) => `${known}/`).join(', ');
  context.addIssue(
    `Found the model ${JSON.stringify(text)}. Write it as provider/name, starting with one of ${prefixes}.`,
  );
  return z.NEVER;
});

const sdkModel = z.custom<SdkModel>(
  (value) => hasMethod(value, 'doStream') && SDK_VERSIONS.includes(String(value.specificationVersion)),
  `Expected an AI SDK language model whose specificationVersion is one of ${SDK_VERSIONS.join(', ')}.`,
);

const nonBlank = z.string().trim().min(1);

const dollars = z.number('Expected dollars for a million tokens, as a number such as 2.5.').min(0).max(1e6);

const traits = z.strictObject({
  label: nonBlank.optional(),
  aliases: z.array(nonBlank).default([]),
  /** The vendor's name for the model, where its id is a deployment's name or an ARN. */
  baseModel: nonBlank.optional(),
  contextTokens: z.int().positive().optional(),
  maxOutputTokens: z.int().positive().optional(),
  /** For a million tokens. It replaces the public price. */
  price: z
    .strictObject({ input: dollars, cachedInput: dollars.optional(), cacheWrite: dollars.optional(), output: dollars })
    .optional(),
  /** Whether the model reasons. By default its name decides. */
  thinking: z.boolean().optional(),
  /** False for a text-only model. This avoids a request with images that it would refuse. */
  images: z.boolean().default(true),
  /** Keyed by provider, as in the AI SDK. Under `compatible`, more fields for the request body. */
  providerOptions: z.record(z.string(), z.record(z.string(), z.json())).default({}),
});

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const TRANSPORT_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|accept-encoding|content-(length|type))$/;

/** No message quotes a value, since it may be a key. Names become lower case, so that they replace a package's own. */
const headers = z
  .record(
    z.string(),
    z
      .string()
      .trim()
      .regex(/^[ -~]*$/, 'A header cannot hold a line break or a character outside ASCII.'),
  )
  .transform((given, context) => {
    const entries = Object.entries(given).map(([name, value]) => [name.toLowerCase(), value] as const);
    for (const [name] of entries) {
      if (!HEADER_NAME.test(name))
        context.addIssue('Write each header as name: value, with no space or colon in the name.');
      else if (TRANSPORT_HEADER.test(name)) context.addIssue(`Turnpike sets the header "${name}" itself. Remove it.`);
    }
    return Object.fromEntries(entries);
  });

/** The fields that only some providers read. */
const CLOUD_FIELDS: Record<'region' | 'project', Provider[]> = { region: ['bedrock', 'vertex'], project: ['vertex'] };

const hosted = traits
  .extend({
    id: modelId,
    baseUrl: nonBlank.optional(),
    apiKey: nonBlank.optional(),
    headers: headers.default({}),
    region: nonBlank.optional(),
    project: nonBlank.optional(),
  })
  .transform(({ id, ...rest }, context) => {
    for (const field of ['region', 'project'] as const) {
      if (!rest[field] || CLOUD_FIELDS[field].includes(id.provider)) continue;
      const message = `Only ${CLOUD_FIELDS[field].join(' and ')} models have a ${field}. Remove it.`;
      context.addIssue({ code: 'custom', message, path: [field] });
    }
    for (const key of Object.keys(rest.providerOptions).filter((key) => key !== id.provider)) {
      const message = `Found options under "${key}", which this model would ignore. Put them under "${id.provider}".`;
      context.addIssue({ code: 'custom', message, path: ['providerOptions', key] });
    }
    return { kind: 'hosted' as const, ...id, ...rest };
  });

const supplied = traits
  .extend({ model: sdkModel, id: nonBlank.optional() })
  .transform((setting) => ({ kind: 'sdk' as const, ...setting }));

const ready = z.custom<Model>().transform((model, context) => {
  if (typeof model.id !== 'string' || typeof model.label !== 'string' || !Array.isArray(model.aliases)) {
    context.addIssue('A model with its own stream method also needs an id, a label and aliases.');
  }
  return { kind: 'ready' as const, model };
});

export type ModelTraits = z.output<typeof traits>;
export type HostedSetting = z.output<typeof hosted>;
export type ModelSetting = string | z.input<typeof hosted> | z.input<typeof supplied> | SdkModel | Model;
export type ParsedModelSetting = HostedSetting | z.output<typeof supplied> | z.output<typeof ready>;

function hasMethod(value: unknown, name: string): value is Record<string, unknown> {
  return isObject(value) && typeof value[name] === 'function';
}

/** Picks the schema by the value's shape. A zod union would only report that no form fits. */
function parseSetting(value: unknown) {
  if (typeof value === 'string') return hosted.safeParse({ id: value });
  if (hasMethod(value, 'doStream')) return supplied.safeParse({ model: value });
  if (hasMethod(value, 'stream')) return ready.safeParse(value);
  if (!isObject(value)) return undefined;
  return (isObject(value.model) ? supplied : hosted).safeParse(value, { error: explainSetting });
}

export const modelSettingSchema = z.custom<ModelSetting>().transform((value, context): ParsedModelSetting => {
  const result = parseSetting(value);
  if (result?.success) return result.data;
  if (!result) context.addIssue('Expected "provider/name", an object with an id, or an AI SDK language model.');
  for (const issue of result?.error.issues ?? []) {
    context.addIssue({ ...issue, path: typeof value === 'string' ? [] : issue.path });
  }
  return z.NEVER;
});
