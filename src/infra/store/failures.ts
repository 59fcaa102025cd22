const ADVICE: [RegExp, string][] = [
  [/client password must be/, 'The server asks for a password. Give it in the URL, or in PGPASSWORD.'],
  [
    /self.signed certificate|unable to (verify|get local issuer)/,
    "Save your provider's CA certificate, and end the URL in ?sslmode=verify-full&sslrootcert=<that file>.",
  ],
  [/does not support SSL/, 'Turn TLS on there or, on a network that you trust, end the URL in ?sslmode=disable.'],
  [/^database ".*" does not exist/, 'Make it with: create database <name> owner <user>'],
  [/permission denied for schema/, "Give it to Turnpike's user with: alter database <name> owner to <user>"],
  [
    /^(EACCES|EPERM|EROFS): |readonly database/,
    'The user that runs Turnpike needs access to it: check its owner and mode.',
  ],
  [/^(EEXIST|ENOTDIR): .* mkdir /, 'A file stands in the way. Name a folder.'],
  [/ECONNREFUSED|ENOTFOUND/, "Check the URL's host and port, and that PostgreSQL is running."],
];

/** A driver's or the system's failure, with what the operator can do about it. */
export function explainStoreError(error: unknown): string {
  const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  const advice = ADVICE.find(([pattern]) => pattern.test(message))?.[1];
  return advice ? `${message}. ${advice}` : message || String(code);
}

/** Such as `SQLITE_BUSY`, if SQLite raised the error. */
export const sqliteCode = (error: unknown): string | undefined => Object(error).sqliteCodeName;
