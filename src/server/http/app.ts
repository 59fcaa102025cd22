import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { FastifyBaseLogger, FastifyInstance, FastifyReply } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';

/** Fastify, with each route's types taken from its zod schemas. */
export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, ZodTypeProvider>;

/** The options of a route in the OpenAPI document: what it does, what it takes, and its replies by status. */
export function operation<Request extends object, Response>(summary: string, request: Request, response: Response) {
  return { schema: { summary, ...request, response } };
}

export const noContent = { 204: z.undefined().describe('Done.') };

/** Answers 204 once `work` is done. */
export async function noContentAfter(reply: FastifyReply, work: Promise<unknown>): Promise<never> {
  await work;
  return reply.status(204).send() as never;
}
