import { UnsecuredJWT } from 'jose/jwt/unsecured';
import type { JsonObject } from '../../../util/json.ts';
import { TOKEN_LIFETIME_SECONDS } from '../token.ts';
import { type Check, checksOf } from './report.ts';
import { type CheckTarget, type TokenMaker, tryListing } from './subject.ts';

const check = checksOf('tokens');

/** Well past any allowance for clocks that differ. */
const EXPIRED_SECONDS_AGO = 600;

interface Probe {
  code: string;
  what: string;
  cure: string;
  makeToken: TokenMaker;
}

/** Each differs from a good token in one way. None names another app or shop, so none is of use to the server. */
function probesFor({ sign }: CheckTarget): Probe[] {
  const changed = (changes: JsonObject) => (claims: JsonObject) => sign({ ...claims, ...changes });
  const exp = Math.floor(Date.now() / 1000) - EXPIRED_SECONDS_AGO;
  const iat = exp - TOKEN_LIFETIME_SECONDS;
  async function forged(claims: JsonObject): Promise<string> {
    const [token, other] = await Promise.all([sign(claims), sign({ ...claims, jti: 'other' })]);
    return token.slice(0, token.lastIndexOf('.')) + other.slice(other.lastIndexOf('.'));
  }
  return [
    {
      code: 'missing_token',
      what: 'a request with no token',
      cure: 'Verify every request, and await the verification.',
      makeToken: () => undefined,
    },
    {
      code: 'forged_token',
      what: 'a token with a wrong signature',
      cure: "Verify the signature with the issuer's keys, and await the verification.",
      makeToken: forged,
    },
    {
      code: 'unsigned_token',
      what: 'an unsigned token',
      cure: 'Accept no algorithm but ES256.',
      makeToken: async (claims) => new UnsecuredJWT(claims).encode(),
    },
    {
      code: 'expired_token',
      what: 'an expired token',
      cure: 'Check "exp".',
      makeToken: changed({ iat, nbf: iat, exp }),
    },
    {
      code: 'wrong_audience',
      what: "another app's token",
      cure: 'One key signs for all apps, so check that "aud" is your client id.',
      makeToken: changed({ aud: 'app_that_does_not_exist' }),
    },
    {
      code: 'wrong_purpose',
      what: 'a token made for a page',
      cure: 'Browsers hold those, so check that "purpose" is "mcp".',
      makeToken: changed({ purpose: 'session' }),
    },
    {
      code: 'wrong_issuer',
      what: "another issuer's token",
      cure: 'Check "iss".',
      makeToken: changed({ iss: 'https://issuer.invalid' }),
    },
  ];
}

/** Asks for the list of tools with each kind of bad token. `worked` says whether a good one did. */
export async function checkTokens(subject: CheckTarget, worked: boolean): Promise<Check[]> {
  const checks: Check[] = [];
  for (const { code, what, cure, makeToken } of probesFor(subject)) {
    const { error } = await tryListing(subject, makeToken);
    if (!error) checks.push(check('error', code, `Accepts ${what}. ${cure}`));
    else if (!worked) continue;
    else if (error.code === 'source_unauthorized') checks.push(check('ok', code, `Refuses ${what}.`));
    else checks.push(check('warning', code, `Fails on ${what}, and should answer 401. ${error.message}`));
  }
  if (!worked) return [...checks, check('untested', 'bad_tokens', 'Refusals prove nothing until a good token works.')];
  return checks.some(({ level }) => level === 'error') ? checks : [...checks, ...(await checkSession(subject))];
}

/** Finds a server that verifies the handshake and then trusts its session. Without a handshake there is no check. */
async function checkSession(subject: CheckTarget): Promise<Check[]> {
  const code = 'session_without_token';
  const { error, requests } = await tryListing(subject, (claims, sent) => (sent ? undefined : subject.sign(claims)));
  if (requests < 2) return [];
  if (error) return [check('ok', code, 'Refuses a request with no token after a good handshake.')];
  return [check('error', code, 'Accepts a request with no token after a good handshake. Verify every request.')];
}
