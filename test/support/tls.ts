import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { onTestFinished } from 'vitest';

const DOMAIN = 'apps.example';
/** Only ever judged. The dialer below connects to nothing but loopback. */
export const PUBLIC_ADDRESS = '93.184.216.34';

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

/** A self-signed certificate for every name in the domain. Node reads X.509 but cannot write it. */
export function selfSigned(domain = DOMAIN) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const sequence = (...parts) => der(0x30, ...parts);
  const oid = (hex) => der(0x06, Buffer.from(hex, 'hex'));
  const ecdsaWithSha256 = sequence(oid('2a8648ce3d040302'));
  const commonName = sequence(der(0x31, sequence(oid('550403'), der(0x0c, domain))));
  const validity = sequence(der(0x17, '200101000000Z'), der(0x18, '99991231235959Z'));
  const altNames = sequence(oid('551d11'), der(0x04, sequence(der(0x82, `*.${domain}`))));
  const [version3, serial] = [der(0xa0, der(0x02, [2])), der(0x02, [1])];
  const signed = sequence(
    ...[version3, serial, ecdsaWithSha256, commonName, validity, commonName],
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(altNames)),
  );
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, [0], sign('sha256', signed, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  };
}

/**
 * A stand-in for the internet, wholly on loopback. Give `network` to Turnpike. `publish(url)` puts a plain server of
 * the test's behind TLS and returns its public https URL. `dns` maps each name to its addresses and may be changed;
 * `dialled` lists every address but 127.0.0.1 that Turnpike asked for.
 */
export async function startInternet() {
  const identity = selfSigned();
  const dns = new Map();
  const ports = new Map();
  const dialled = [];
  const sockets = new Set();
  const front = createServer(identity, (socket) => {
    sockets.add(socket.setNoDelay());
    const port = ports.get(socket.servername);
    if (port) pipeline(socket, connect({ host: '127.0.0.1', port, noDelay: true }), socket, () => {});
    else socket.destroy();
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const disconnect = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    front.close();
    disconnect();
  });

  const network = {
    ca: identity.cert,
    resolve: async (hostname) => dns.get(hostname) ?? [],
    async dial([address], port) {
      const direct = address === '127.0.0.1';
      if (!direct) dialled.push(address);
      const socket = connect({ host: '127.0.0.1', port: direct ? port : front.address().port, noDelay: true });
      await once(socket, 'connect');
      return socket.on('error', () => {});
    },
  };

  function publish(url, hostname = `app${ports.size + 1}.${DOMAIN}`) {
    const { port, pathname, search } = new URL(url);
    ports.set(hostname, Number(port));
    dns.set(hostname, [PUBLIC_ADDRESS]);
    return `https://${hostname}${pathname}${search}`;
  }
  return { network, publish, dns, dialled, disconnect };
}
