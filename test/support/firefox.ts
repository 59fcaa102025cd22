import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { launch } from 'puppeteer-core';
import { onTestFinished } from 'vitest';

export const FIREFOX = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'firefox-esr'))
  .find(existsSync);

const OFF = [
  'app.normandy.enabled',
  'browser.region.update.enabled',
  'browser.safebrowsing.malware.enabled',
  'browser.safebrowsing.phishing.enabled',
  'datareporting.healthreport.uploadEnabled',
  'datareporting.policy.dataSubmissionEnabled',
  'datareporting.usage.uploadEnabled',
  'extensions.update.enabled',
  'media.gmp-manager.updateEnabled',
  'network.captive-portal-service.enabled',
  'network.connectivity-service.enabled',
  'network.proxy.allow_bypass',
  'network.proxy.failover_direct',
  'toolkit.telemetry.enabled',
  'toolkit.telemetry.unified',
];

/**
 * Debian's Firefox, which Playwright cannot drive. It resolves no name, and all but loopback goes to a proxy that
 * hangs up.
 */
export async function launchFirefox() {
  const deadEnd = createServer((socket) => socket.destroy());
  await once(deadEnd.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void deadEnd.close());
  const { port } = deadEnd.address();
  const browser = await launch({
    browser: 'firefox',
    timeout: 120_000,
    executablePath: FIREFOX,
    extraPrefsFirefox: {
      ...Object.fromEntries(OFF.map((name) => [name, false])),
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.allow_hijacking_localhost': false,
    },
  });
  onTestFinished(() => browser.close());
  return browser;
}
