import pg from 'pg';
import { expect, it, vi } from 'vitest';
import { driverUrl } from './postgres-url.ts';

const VERIFIED = {};

it.each([
  ['db.example.com/shop', '', VERIFIED],
  ['db.example.com/shop?sslrootcert=system', '', VERIFIED],
  ['localhost/shop?sslmode=verify-full&sslrootcert=system', '', VERIFIED],
  ['localhost/shop?sslmode=require', '', VERIFIED],
  ['localhost/shop?host=db.example.com', '', VERIFIED],
  ['localhost.example.com/shop', '', VERIFIED],
  ['db.example.com/shop', 'allow', VERIFIED],
  ['db.example.com/shop', '"require"', VERIFIED],
  ['db.example.com/shop', 'verify_full', VERIFIED],
  ['localhost/shop', 'REQUIRE', VERIFIED],
  ['db.example.com/shop?ssl=', '', VERIFIED],
  ['db.example.com/shop?sslmode=require&uselibpqcompat=true', '', { rejectUnauthorized: false }],
  ['db.example.com/shop?sslmode=disable', 'require', false],
  ['db.example.com/shop?ssl=0', '', false],
  ['db.example.com/shop', 'disable', false],
  ['127.0.0.1:5432/shop', '', false],
  ['[::1]/shop', '', false],
  ['/shop?host=/var/run/postgresql', '', false],
])('gives %s, with PGSSLMODE=%s, the TLS options %j', (rest, mode, ssl) => {
  vi.stubEnv('PGSSLMODE', mode);
  const warn = vi.spyOn(process, 'emitWarning');
  const client = new pg.Client(driverUrl(`postgres://ada:p%40ss@${rest}`));
  expect([client.ssl, client.password, client.database]).toEqual([ssl, 'p@ss', 'shop']);
  expect(warn).not.toHaveBeenCalled();
});

it('keeps other parameters', () => {
  const url = driverUrl('postgres://db.example.com/shop?options=-c%20search_path%3Dmine');
  expect(new pg.Client(url).connectionParameters.options).toBe('-c search_path=mine');
});
