import { InvalidArgumentError } from 'commander';

export function parsePort(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.');
}
