import { z } from 'zod';
import { httpUrlSchema, lineSchema, orAbsent } from '../../util/validation.ts';

const MAX_ICON_CHARS = 48 * 1024;
const DATA_IMAGE = /^data:image\/(png|jpeg|webp|svg\+xml);base64,[A-Za-z0-9+/]+=*$/;

const iconSchema = z
  .string()
  .trim()
  .max(MAX_ICON_CHARS)
  .refine(
    (text) => DATA_IMAGE.test(text) || (/^https:/i.test(text) && httpUrlSchema.safeParse(text).success),
    'must be an https:// URL, or a base64 data: URL of a PNG, JPEG, WebP or SVG image',
  );

/** How an app presents itself. Null or blank text removes a field. */
export const listingFields = {
  tagline: orAbsent(lineSchema(120)),
  description: orAbsent(z.string().trim().max(4000)),
  icon: orAbsent(iconSchema),
  category: orAbsent(lineSchema(40)),
  developer_name: orAbsent(lineSchema(64)),
};

export const listingSchema = z
  .object({
    tagline: z.string(),
    description: z.string(),
    icon: z.string(),
    category: z.string(),
    developer_name: z.string(),
  })
  .partial();

export type AppListing = z.output<typeof listingSchema>;
