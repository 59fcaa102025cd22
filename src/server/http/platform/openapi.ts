import swagger from '@fastify/swagger';
import Fastify, { type RouteOptions } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ERROR_STATUS, type ErrorCode } from '../../../util/errors.ts';
import { VERSION } from '../../../util/version.ts';

const errorSchema = z.object({
  code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
  message: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});

/** Swagger's plugin sees only routes that are added after it, so it is given them again, on a server that never listens. */
export async function openApiDocument(routes: readonly RouteOptions[]): Promise<object> {
  const copy = Fastify({ exposeHeadRoutes: false })
    .setValidatorCompiler(validatorCompiler)
    .setSerializerCompiler(serializerCompiler);
  await copy.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Turnpike platform API', version: VERSION },
      components: {
        securitySchemes: {
          hostKey: { type: 'http', scheme: 'bearer' },
          accessToken: { type: 'http', scheme: 'bearer' },
        },
      },
      security: [{ hostKey: [] }],
    },
    transform({ schema, ...route }) {
      const response = { ...Object(schema?.response), default: errorSchema };
      return jsonSchemaTransform({ ...route, schema: { ...schema, response } });
    },
  });
  for (const { method, url, schema, handler } of routes) copy.route({ method, url, schema, handler });
  await copy.ready();
  return copy.swagger();
}
