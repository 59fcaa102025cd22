import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { LiveTurn } from '../../../agent/turn/live-turn.ts';
import type { TurnRequest } from '../../../agent/turn/request.ts';
import type { Turns } from '../../../agent/turn/turns.ts';
import type { Limits } from '../../../infra/limits.ts';
import { isObject, type Json, type JsonObject } from '../../../util/json.ts';
import { localeSchema, timezoneSchema } from '../../../util/locale.ts';
import { emptyListAsObject, identifier, orAbsent } from '../../../util/validation.ts';
import { FREE_BYTES, type Quota } from '../byte-quota.ts';
import { onHangUp } from '../readers.ts';
import type { Attach, SentFile } from './attachments.ts';

export const MAX_MESSAGES = 10_000;
export const MAX_DECISIONS = 1000;

export const chatIdSchema = identifier(512);
export const chatParams = z.object({ chatId: chatIdSchema });
export const messageIdSchema = orAbsent(z.union([z.string(), z.number().transform(String)]).pipe(identifier(512)));

/** The body was parsed from JSON, so there is nothing to check. */
export const json = z.custom<Json>();
export const jsonObject = z.preprocess(emptyListAsObject, z.custom<JsonObject>(isObject, 'must be an object'));

export const turnOptions = {
  model: orAbsent(z.string()),
  resumable: z.boolean().nullish(),
  timezone: orAbsent(timezoneSchema),
  locale: orAbsent(localeSchema),
};

export const pageToolDefinition = {
  name: z.string(),
  description: orAbsent(z.string()),
  parameters: orAbsent(jsonObject),
};

export const pageToolConduct = {
  readOnly: orAbsent(z.boolean()),
  // Anything but a plain "no" asks, so that a slip in the spelling cannot switch a confirmation off.
  confirmation: json.optional().transform((value) => Boolean(value) && value !== 'none'),
};

export function pageToolsSchema(limits: Limits) {
  return z
    .array(z.object({ ...pageToolDefinition, ...pageToolConduct }))
    .max(limits.clientTools)
    .nullish()
    .transform((tools) => tools ?? undefined);
}

/** What a format's reader makes of a body. */
export interface ChatRequest extends Omit<TurnRequest, 'channel' | 'browserLocale'> {
  resumable?: boolean | null;
  /** Those of `message`. */
  files?: SentFile[];
}

export type StartTurn = (reply: FastifyReply, request: ChatRequest) => Promise<LiveTurn>;

export function turnStarter(start: Turns['start'], attach: Attach, toolQuota: Quota): StartTurn {
  return async (reply, { resumable, files, message, ...request }) => {
    const { visitor, headers } = reply.request;
    const toolBytes = JSON.stringify([request.pageTools, request.appPages]).length - FREE_BYTES;
    const excess = toolBytes > 0 && toolQuota(visitor, toolBytes);
    if (excess) throw excess;
    const browserLocale = /^[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}(?=$|[,; ])/i.exec(headers['accept-language'] ?? '')?.[0];
    if (message && files?.length) {
      message = { ...message, attachments: await attach(reply, { chatId: request.chatId, id: message.id, files }) };
    }
    const { traceparent } = headers;
    const sender = { browserLocale, traceparent, hasHungUp: () => reply.raw.destroyed };
    const turn = await start(visitor, { ...request, ...sender, message, channel: 'chat' });
    // Hanging up is how outside clients stop a turn.
    if (!resumable) onHangUp(reply, () => turn.stop());
    return turn;
  };
}
