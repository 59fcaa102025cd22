import { z } from 'zod';
import { bearerTokenSchema, httpUrlSchema } from '../../util/validation.ts';
import { slugify } from '../naming.ts';

const headerName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\w-]+$/, 'must be the name of a header, such as X-API-Key');

const patterns = z.array(z.string().trim().min(1).max(512));

export const isUrl = (spec: string): boolean => /^https?:\/\//i.test(spec);

const hasUserInfo = (url: string) => /^\w+:\/\/[^/?#]*@/.test(url);
const NO_USER_INFO = 'must not hold a user name or password. Give them in "headers"';

/** Which operations are offered, and as what. A pattern matches a tag, a path, an operation id or `METHOD /path`. */
export const selectionSchema = z.object({
  include: patterns.optional(),
  exclude: patterns.default([]),
  readOnly: patterns.default([]),
  writes: patterns.default([]),
  alwaysLoaded: patterns.default([]),
});

export type Selection = z.output<typeof selectionSchema>;

export const apiSchema = z
  .strictObject({
    name: z.string().trim().min(1).max(64),
    spec: z
      .string()
      .trim()
      .min(1)
      .refine((spec) => !isUrl(spec) || URL.canParse(spec), 'must be a file or a URL')
      .refine((spec) => !hasUserInfo(spec), NO_USER_INFO),
    /** Never taken from the document, which could otherwise send every visitor's token elsewhere. */
    baseUrl: httpUrlSchema
      .refine((url) => !hasUserInfo(url), NO_USER_INFO)
      .refine((url) => !/[?#]/.test(url), 'must have no query and no fragment'),
    /** The header that carries the visitor's token, and what stands before the token in it. */
    auth: z
      .preprocess(
        (auth: string | { header: string; scheme?: string }) => (typeof auth === 'string' ? { header: auth } : auth),
        z.strictObject({ header: headerName, scheme: bearerTokenSchema.optional() }),
      )
      .default({ header: 'authorization', scheme: 'Bearer' }),
    headers: z.record(headerName, bearerTokenSchema).default({}),
    ...selectionSchema.shape,
  })
  .transform((api) => ({ ...api, slug: slugify(api.name) }));

export type ApiSetting = z.output<typeof apiSchema>;

export const apisSchema = z.array(apiSchema).superRefine((apis, context) => {
  for (const [index, { slug }] of apis.entries()) {
    if (apis.findIndex((other) => other.slug === slug) === index) continue;
    context.addIssue({ code: 'custom', path: [index, 'name'], message: `two APIs would be known as "${slug}"` });
  }
});
