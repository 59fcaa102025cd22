import { z } from 'zod';
import { HOUR_MS } from '../util/time.ts';

const KB = 1024;
const MB = 1024 * KB;

/** Timers overflow past 2^31 ms, and no other limit needs more. */
const limit = (fallback: number) =>
  z
    .int()
    .positive()
    .max(2 ** 31 - 1)
    .default(fallback);

const budget = z.int().min(0).nullable();
const dollarBudget = z.number().min(0).nullable().default(null);

/** Limits for each of the host's and the operator's MCP servers. */
const hostLimits = z.strictObject({
  listTimeoutMs: limit(8_000),
  listPages: limit(20),
  listBytes: limit(8 * MB),
  callTimeoutMs: limit(30_000),
  callBytes: limit(4 * MB),
  resultChars: limit(16_000),
  cacheMs: limit(300_000),
  skipMs: limit(60_000),
  tools: limit(10_000),
  nameChars: limit(64),
  descriptionChars: limit(8_000),
  schemaBytes: limit(128 * KB),
  offeredTools: limit(48),
  offeredBytes: limit(96 * KB),
});

const appLimits = z.strictObject({
  listTimeoutMs: limit(8_000),
  listPages: limit(3),
  listBytes: limit(512 * KB),
  callTimeoutMs: limit(30_000),
  callBytes: limit(1 * MB),
  resultChars: limit(16_000),
  cacheMs: limit(300_000),
  skipMs: limit(60_000),
  tools: limit(32),
  nameChars: limit(30),
  descriptionChars: limit(500),
  schemaBytes: limit(8 * KB),
  /** These two are for all of a tenant's apps together. */
  offeredTools: limit(48),
  offeredBytes: limit(96 * KB),
});

/** Where these say nothing, a connector has the limits of the host's server. */
const connectorLimits = z.strictObject({
  listBytes: limit(2 * MB),
  tools: limit(500),
  descriptionChars: limit(4_000),
  schemaBytes: limit(64 * KB),
  /** For each visitor. */
  signInsPerMinute: limit(20),
  customPerTenant: limit(20),
});

const webhookLimits = z.strictObject({
  timeoutMs: limit(10_000),
  /** The wait triples from `retryMs` up to 12 hours, so these span about three days. */
  attempts: limit(15),
  retryMs: limit(5_000),
});

const taskLimits = z.strictObject({
  minIntervalMs: limit(5 * 60_000),
  perVisitor: limit(50),
  perTenant: limit(1_000),
  /** These two count the runs under way in one process. */
  runs: limit(256),
  runsPerTenant: limit(8),
  runTimeoutMs: limit(10 * 60_000),
  /** Attempts at a run that was interrupted or could not start. The wait grows by `retryMs` each time. */
  attempts: limit(3),
  retryMs: limit(15_000),
  failuresToPause: limit(5),
  mintLifetimeDays: limit(30),
});

const consoleLimits = z.strictObject({
  linkMs: limit(10 * 60_000),
  sessionMs: limit(12 * HOUR_MS),
  /** From one address. */
  signInsPerMinute: limit(10),
  /** The rest are for each developer. */
  requestsPerMinute: limit(600),
  checksPerMinute: limit(10),
  apps: limit(20),
  playgroundTurnsPerDay: limit(100),
  playgroundTokensPerDay: limit(1_000_000),
  playgroundBodyBytes: limit(256 * KB),
});

const fileLimits = z.strictObject({
  /** `count` and `chars` are for one upload or message. */
  count: limit(5),
  chars: limit(150_000),
  bytes: limit(40 * MB),
  /** 5 MB in base64, which is all that Claude takes. */
  imageBytes: limit(3.75 * MB),
  /** The whole texts, rows and page pictures that one chat keeps. */
  keptBytes: limit(50 * MB),
  parseMs: limit(20_000),
  /** All the memory of a parser's process, and so also of what it decompresses. */
  parseBytes: limit(512 * MB),
  parsers: limit(2),
  uploads: limit(16),
  uploadsPerVisitor: limit(2),
});

const scriptLimits = z.strictObject({
  /** For all the scripts that answer one message. */
  calls: limit(1_000),
  /** Time in the sandbox. `runMs` also counts the waits for calls, but not those for a card. */
  computeMs: limit(10_000),
  runMs: limit(5 * 60_000),
  memoryBytes: limit(96 * MB),
  /** What passes into or out of a sandbox at once. */
  dataBytes: limit(24 * MB),
  /** The whole results and artifacts that one chat keeps. */
  keptBytes: limit(50 * MB),
  /** These two count in one process. A script waits for its turn for `waitMs`. */
  sandboxes: limit(6),
  sandboxesPerTenant: limit(2),
  waitMs: limit(30_000),
});

export type ScriptLimits = z.output<typeof scriptLimits>;

export const limitsSchema = z.strictObject({
  bodyBytes: limit(8 * MB),
  messageChars: limit(200_000),
  pageContextBytes: limit(24_000),
  clientTools: limit(64),
  steps: limit(30),
  callsPerStep: limit(128),
  answerChars: limit(1_000_000),
  turns: limit(4_096),
  turnsPerVisitor: limit(16),
  visitorRequestsPerMinute: limit(1_200),
  tenantRequestsPerMinute: limit(60_000),
  /** These two count in one process. A megabyte of pages' tools takes about a third of a second to check. */
  bodyBytesPerMinute: z.strictObject({ visitor: limit(64 * MB), tenant: limit(256 * MB) }).prefault({}),
  toolBytesPerMinute: z.strictObject({ visitor: limit(8 * MB), tenant: limit(32 * MB) }).prefault({}),
  hostRequestsPerMinute: limit(120_000),
  appRequestsPerMinute: limit(30_000),
  oauthRefusalsPerMinute: limit(300),
  tokenLifetimeSeconds: limit(3_600).pipe(z.int().min(60)),
  approvalLifetimeMs: limit(24 * HOUR_MS),
  /** The total wait for all the questions that a server asks during one call. */
  questionWaitMs: limit(10 * 60_000),
  hookTimeoutMs: limit(10_000),
  leaseMs: limit(15_000),
  keepAliveMs: limit(15_000),
  stalledReaderMs: limit(60_000),
  shutdownGraceMs: limit(20_000),
  modelFirstOutputMs: limit(60_000),
  modelSilenceMs: limit(120_000),
  catalogCacheBytes: limit(64 * MB),
  /** For the indexes of tenants' own articles. The index of those for every tenant is always kept. */
  knowledgeCacheBytes: limit(256 * MB),
  /** How long a new signing key is published before it signs. Apps commonly cache the key set for an hour. */
  keyLeadMs: limit(65 * 60_000),
  /** For PostgreSQL. The time is for a connection, a query, and a pause inside a transaction. */
  database: z.strictObject({ connections: limit(20), timeoutMs: limit(10_000) }).prefault({}),
  notes: z.strictObject({ count: limit(20), chars: limit(300) }).prefault({}),
  files: fileLimits.prefault({}),
  scripts: scriptLimits.prefault({}),
  host: hostLimits.prefault({}),
  apps: appLimits.prefault({}),
  connectors: connectorLimits.prefault({}),
  /** Tokens and dollars a day. Null is no limit. */
  budgets: z
    .strictObject({
      tenantTokens: budget.default(null),
      visitorTokens: budget.default(50_000_000),
      tenantUsd: dollarBudget,
      visitorUsd: dollarBudget,
    })
    .prefault({}),
  tasks: taskLimits.prefault({}),
  webhooks: webhookLimits.prefault({}),
  console: consoleLimits.prefault({}),
});

export type Limits = z.output<typeof limitsSchema>;
export type FileLimits = z.output<typeof fileLimits>;
export type SourceLimits = z.output<typeof hostLimits>;
