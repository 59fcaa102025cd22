import { z } from 'zod';
import { tenantIdSchema, visitorIdSchema } from '../../../protocol/visitor.ts';
import { identifier } from '../../../util/validation.ts';

export const TENANT = '/api/v1/tenants/:tenant';
export const VISITOR = `${TENANT}/visitors/:visitor_id`;
export const APP = '/api/v1/apps/:client_id';

/** Any id that Turnpike made. */
export const idSchema = identifier(64);
export const idParams = z.object({ id: idSchema });
export const tenantParams = z.object({ tenant: z.string().trim().pipe(tenantIdSchema) });
export const appParams = z.object({ client_id: idSchema });
export const visitorParams = tenantParams.extend({ visitor_id: z.string().trim().pipe(visitorIdSchema) });
