import { isIP } from 'node:net';
import { homedir } from 'node:os';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { ruleSchema } from '../../agent/approvals/rules.ts';
import { hooksSchema } from '../../agent/hooks/settings.ts';
import { viewSettingsSchema } from '../../agent/views/domains.ts';
import { limitsSchema } from '../../infra/limits.ts';
import { modelSettingSchema } from '../../models/settings.ts';
import { connectorsSchema } from '../../platform/connectors/definition.ts';
import { EMBED_TOKEN_PREFIX } from '../../platform/identity/embed-token.ts';
import { instructionsSchema } from '../../platform/identity/tenants.ts';
import { retentionSchema } from '../../platform/lifecycle/settings.ts';
import { oauthSettingsSchema } from '../../platform/oauth/settings.ts';
import { namedPolicySchema } from '../../tools/capabilities.ts';
import { apisSchema } from '../../tools/openapi/settings.ts';
import { embeddingSettingSchema } from '../../tools/search/settings.ts';
import { matches } from '../../util/patterns.ts';
import { found, httpUrlSchema, secretSchema } from '../../util/validation.ts';
import { tracingSettings } from '../telemetry/settings.ts';
import { endpointSchema } from './endpoint.ts';
import { originSchema } from './origins.ts';
import { serversSchema } from './servers.ts';
import { toolSchema } from './tools.ts';

const logLevel = z.enum(['debug', 'info', 'warn', 'error', 'silent']);

/** Outside a shell, nothing else expands `~`. */
const expandHome = (path: string) => path.replace(/^~(?=$|[\\/])/, homedir);

const signedEndpoint = endpointSchema("Check the request's signature instead");

const isHost = (text: string) => isIP(text) > 0 || /^[\w.-]+$/.test(text);

export const POSTGRES_URL = /^postgres(ql)?:\/\//i;

const NO_ADDRESS = 'must be a URL that starts with http:// or https://, such as https://assistant.example.com';
const NO_HOST = 'must be an address or a name with no port, such as 0.0.0.0';
const NO_PROXY = 'must be an address or a CIDR range, such as 10.0.0.0/8';
const NO_MODEL = 'name at least one model, such as anthropic/claude-sonnet-5-5';

/** Every setting, under the one name that `turnpike.yaml` and code both use. */
export const settingsSchema = z
  .strictObject({
    port: z.int(found('must be a whole number from 0 to 65535')).min(0).max(65_535).default(8787),
    bind: z.string().trim().min(1).refine(isHost, found(NO_HOST)).default('127.0.0.1'),
    publicUrl: z
      .string()
      .trim()
      .refine((url) => httpUrlSchema.safeParse(url).success, found(NO_ADDRESS))
      .transform((url) => url.replace(/\/+$/, ''))
      .optional(),
    dataDir: z.string().trim().min(1).overwrite(expandHome).default('.turnpike'),
    databaseUrl: z
      .string()
      .trim()
      .regex(POSTGRES_URL, 'must start with postgres://. Leave it out to use SQLite in the data directory')
      .optional(),
    hostApiKey: secretSchema
      .regex(/^[\x21-\x7e]*$/, 'must be ASCII without spaces, since it is sent in a header')
      .refine((key) => !key.startsWith(EMBED_TOKEN_PREFIX), `must not start with ${EMBED_TOKEN_PREFIX}`)
      .optional(),
    secret: secretSchema.optional(),
    /** Accepted besides `secret` during a rotation, and never used to sign or encrypt. */
    otherSecret: secretSchema.optional(),
    /** Switches `/metrics` on. */
    metricsToken: secretSchema.regex(/^[\x21-\x7e]*$/, 'must be ASCII without spaces').optional(),
    ...tracingSettings,
    logLevel: z
      .preprocess((level: z.input<typeof logLevel>) => String(level).trim().toLowerCase(), logLevel)
      .default('info'),
    corsOrigins: z.array(originSchema).default([]),
    /** The proxies whose `X-Forwarded-For` header is trusted. */
    trustedProxies: z
      .array(
        z
          .string()
          .trim()
          .pipe(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], found(NO_PROXY))),
      )
      .refine((ranges) => !ranges.some((range) => range.endsWith('/0')), 'must not hold every address')
      .default([]),
    unsafeDevAppNetworks: z
      .array(z.string().trim().refine(ipaddr.isValidCIDR, found('must be a CIDR range, such as 127.0.0.0/8')))
      .default([]),

    models: z.array(modelSettingSchema, NO_MODEL).min(1, NO_MODEL),
    titleModel: modelSettingSchema.optional(),
    embeddingModel: embeddingSettingSchema.optional(),
    instructions: instructionsSchema.default('You are the assistant inside a product. Be accurate and brief.'),
    /** What cards and notices call the host's MCP server. */
    hostName: z.string().trim().min(1).max(64).default('This product'),
    /** Where the host is told of its scheduled runs, and of feedback. */
    hostWebhookUrl: signedEndpoint.optional(),
    /** Where the host is asked, before each run and workflow step, what its visitor may do now. */
    hostAuthorityUrl: signedEndpoint.optional(),
    /** Whether visitors can schedule tasks in chat. */
    chatTasks: z.boolean().default(true),
    scripts: z.boolean().default(true),
    /** Whether the host key and the console can list and read chats. */
    readConversations: z.boolean().default(true),
    views: viewSettingsSchema.prefault({}),
    /** Whether the assistant can keep notes about a visitor across chats. */
    memory: z.boolean().default(false),
    welcomeMessage: z.string().default(''),
    appearance: z.record(z.string(), z.json()).default({}),

    policies: z.record(z.string().regex(/^[\w-]{1,64}$/), namedPolicySchema).default({}),
    rules: z.array(ruleSchema).default([]),
    apis: apisSchema.default([]),
    servers: serversSchema.default([]),
    connectors: connectorsSchema.default([]),
    /** Whether a tenant's owners may add connectors of their own, by URL. */
    customConnectors: z.boolean().default(false),
    tools: z.array(toolSchema).default([]),
    hooks: hooksSchema.optional(),
    oauth: oauthSettingsSchema.prefault({}),
    retention: retentionSchema.prefault({}),
    limits: limitsSchema.prefault({}),
  })
  .superRefine(({ rules, servers }, context) => {
    // A misspelt source would leave a rule silently without effect.
    for (const [index, { source }] of rules.entries()) {
      if (!source.startsWith('server:') || servers.some(({ slug }) => matches(source, `server:${slug}`))) continue;
      const known = servers.map(({ slug }) => `server:${slug}`).join(', ') || 'none';
      context.addIssue({
        code: 'custom',
        path: ['rules', index, 'source'],
        message: `matches no server; there are: ${known}`,
      });
    }
  })
  .superRefine(({ connectors, servers }, context) => {
    const prefixes = [...connectors.map(({ id }) => id), ...servers.map(({ slug }) => slug)];
    for (const [index, { id }] of connectors.entries()) {
      if (prefixes.lastIndexOf(id) === index) continue;
      const message = `another connector or server would have the tool prefix "${id}" too`;
      context.addIssue({ code: 'custom', path: ['connectors', index, 'name'], message });
    }
  });

export type Options = z.input<typeof settingsSchema>;
export type Settings = z.output<typeof settingsSchema>;
