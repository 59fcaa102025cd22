/** The token in an `Authorization` header, if its scheme is Bearer. */
export const bearerIn = (authorization: string | null | undefined): string | undefined =>
  /^bearer\s+(\S+)\s*$/i.exec(authorization ?? '')?.[1];
