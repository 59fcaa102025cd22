/** What the user asked, and what the rules may know besides. */
export interface Request {
  /** In lower case, with numbers in digits and plain punctuation. */
  text: string;
  /** The arguments of this chat's earlier calls, latest first. Rules use them to resolve "it". */
  earlier: Record<string, unknown>[];
  /** The latest page context. */
  page: { selected_order?: number | null };
  timezone: string;
}

export interface Call {
  /** For an app's tool, the app's own name for it. */
  tool: string;
  input: Record<string, string | number | string[]>;
  /** What the call is for, to complete "I could not …". */
  to: string;
  /** Said before the call is made. */
  say?: string;
  /** The connector that has the tool. If it is not connected, the user is asked to connect it first. */
  connector?: string;
  /** Why the tool may not be on offer. */
  ifMissing?: string;
  /** Said after the news that the user rejected the call. */
  ifRejected?: string;
}

/** Yields each call and is handed its result. A call that does not succeed ends the script, and the user is told why. */
export type Script<Result = string> = Generator<Call, Result, unknown>;

export interface Rule {
  /** Shown when the stand-in says what it can do. */
  example: string;
  /** The rule applies when all of these match. */
  when: RegExp[];
  /** The rule makes a write, so a question or a "don't" never triggers it. */
  writes?: true;
  /** Returns nothing to leave the request to later rules. */
  answer(request: Request): Script<string | undefined>;
}

/** Makes a call in a script. The result is not validated, because the tools are the demo's own. */
export function* call<Result>(details: Call): Script<Result> {
  return (yield details) as Result;
}

/** Has Turnpike run JavaScript in its sandbox. The code returns an object with no `result` of its own, and this gives it. */
export function* runScript<Result>(to: string, code: string): Script<Result> {
  const reply = yield* call<Result & { result?: Result }>({ tool: 'run_script', input: { code: code.trim() }, to });
  // Turnpike puts the value under `result` when it adds notes on what the code showed or wrote.
  return reply.result ?? reply;
}
