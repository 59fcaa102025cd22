import pg from 'pg';
import { TurnpikeError } from '../../util/errors.ts';

/** A socket's folder, or loopback. */
const THIS_MACHINE = /^(\/.*|localhost|127(\.\d+){3}|::1)$/i;

/** Turns a `psql` URL into the driver's form. A remote host gets verified TLS unless the URL says otherwise. */
export function driverUrl(url: string): string {
  // Part of a password would otherwise be taken for the host or the database, and be shown in the error.
  if (/^[^/]*\/\/[^/?#]*[/?#].*@/s.test(url)) {
    const how = 'In a user name or password, write @ as %40, / as %2F, ? as %3F and # as %23.';
    throw new TurnpikeError('invalid_setting', `TURNPIKE_DATABASE_URL: it has an @ after its host. ${how}`);
  }
  const [address, query] = url.split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  const written = () => (parameters.size > 0 ? `${address}?${parameters}` : `${address}`);
  const verify = () => parameters.set('sslmode', 'verify-full');

  // The driver would look for a file of that name.
  if (parameters.get('sslrootcert') === 'system') {
    parameters.delete('sslrootcert');
    verify();
  }
  const mode = parameters.get('sslmode') ?? (parameters.get('ssl') ? 'given' : process.env.PGSSLMODE);
  // The driver verifies under these too, but warns at length that a later version will not.
  if (/^(allow|prefer|require|verify-ca)$/.test(mode ?? '') && !parameters.has('uselibpqcompat')) verify();
  // The driver takes a PGSSLMODE that it does not know for "disable".
  const isChosen = parameters.get('sslmode') || /^(given|disable|no-verify|verify-full)$/.test(mode ?? '');
  if (!isChosen && (mode || !THIS_MACHINE.test(new pg.Client(written()).host))) verify();
  return written();
}
