import { jwtVerify, SignJWT } from 'jose';
import { z } from 'zod';
import { SHOP_IDS } from './data.ts';

/** Who is signed in. Each shop has one owner and one member of staff. */
export const userSchema = z.strictObject({
  shop: z.enum(SHOP_IDS).default('ember'),
  role: z.enum(['owner', 'staff']).default('owner'),
});
export type User = z.output<typeof userSchema>;

/** The shop's own bearer tokens. Turnpike stores one for each visitor and sends it back with every MCP request. */
export class ShopTokens {
  readonly #key: Uint8Array;

  constructor(secret: string) {
    this.#key = Buffer.from(secret);
  }

  /** The shop's token lasts longer than the embed token that it is minted with. */
  issue(user: User): Promise<string> {
    return new SignJWT({ user }).setProtectedHeader({ alg: 'HS256' }).setExpirationTime('2h').sign(this.#key);
  }

  verify(token: string): Promise<User | undefined> {
    return jwtVerify(token, this.#key, { algorithms: ['HS256'] }).then(
      ({ payload }) => userSchema.parse(payload.user),
      () => undefined,
    );
  }
}
