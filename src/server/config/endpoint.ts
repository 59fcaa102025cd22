import { httpUrlSchema } from '../../util/validation.ts';

/** A URL that Turnpike sends requests to. Its HTTP client would drop a user name and password without a word. */
export const endpointSchema = (instead: string) =>
  httpUrlSchema.refine((text) => !/^\w+:\/\/[^/?#]*@/.test(text), `must not hold a user name or password. ${instead}`);
