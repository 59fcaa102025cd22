import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { sha256 } from '../../util/json.ts';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Compares in constant time, whatever the lengths. */
export function sameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)));
}

interface Keys {
  signing: KeyObject;
  sealing: KeyObject;
}

function keysOf(secret: string): Keys {
  const derive = (purpose: string) => createSecretKey(Buffer.from(hkdfSync('sha256', secret, '', purpose, 32)));
  return { signing: derive('turnpike signing'), sealing: derive('turnpike sealing') };
}

const signWith = ({ signing }: Keys, text: string) => createHmac('sha256', signing).update(text).digest('hex');

function openWith({ sealing }: Keys, sealed: string, owner: string): string | undefined {
  const bytes = Buffer.from(sealed, 'base64url');
  try {
    const decipher = createDecipheriv('aes-256-gcm', sealing, bytes.subarray(0, NONCE_BYTES))
      .setAAD(Buffer.from(owner))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/**
 * Signs and encrypts, with a separate key for each derived from the one secret. During a rotation it also accepts
 * what the other secret made. A column that stores a sealed value must be listed in `src/platform/lifecycle/sealed.ts`.
 */
export class Keyring {
  readonly #own: Keys;
  readonly #other?: Keys;

  constructor(secret: string, otherSecret?: string) {
    this.#own = keysOf(secret);
    if (otherSecret !== undefined) this.#other = keysOf(otherSecret);
  }

  sign(text: string): string {
    return signWith(this.#own, text);
  }

  /** The signatures of `text` under both secrets of a rotation, the current secret's first. */
  signatures(text: string): string[] {
    return this.#other ? [this.sign(text), signWith(this.#other, text)] : [this.sign(text)];
  }

  verify(text: string, signature: string): boolean {
    return this.signatures(text).some((expected) => sameSecret(signature, expected));
  }

  /** `owner` names the row, so that a sealed value copied to another row does not open. */
  seal(text: string, owner: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#own.sealing, nonce).setAAD(Buffer.from(owner));
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64url');
  }

  /** `undefined` if the value was sealed under an unknown secret or for another owner. */
  open(sealed: string, owner: string): string | undefined {
    return openWith(this.#own, sealed, owner) ?? (this.#other && openWith(this.#other, sealed, owner));
  }

  /** Encrypts a value anew with the current secret. `undefined` unless it was sealed with the other secret. */
  reseal(sealed: string, owner: string): string | undefined {
    if (!this.#other || openWith(this.#own, sealed, owner) !== undefined) return undefined;
    const text = openWith(this.#other, sealed, owner);
    return text === undefined ? undefined : this.seal(text, owner);
  }
}
