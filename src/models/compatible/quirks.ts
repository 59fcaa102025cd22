const REFUSED = /unknown|unrecognized|unsupported|not supported|unexpected|extra|not (allowed|permitted)|forbidden/i;

/** The ways in which servers differ. A quirk is detected when all its patterns match the text of a 400. */
const PATTERNS = {
  no_stream_options: [/stream_options|include_usage/],
  max_completion_tokens: [/\bmax_tokens\b/, REFUSED],
  no_output_cap: [/\bmax_completion_tokens\b/, REFUSED],
  no_reasoning_with_tools: [/reasoning.effort/i, /\btools?\b|function|\bnone\b/i],
  no_cache_marks: [/cache_control|content.*\bstring\b/i],
  reasoning_on_every_call: [/reasoning_content/, /passed back|missing|required/i],
  signature_on_every_call: [/missing a thought_signature/i],
  stale_history: [/tool.call.id|signature|bound to a different conversation|cannot be modified|encrypted.content/i],
  no_reasoning_back: [/\breasoning(_content|_details)?\b/, REFUSED],
  no_thinking_switch: [/\bthinking\b/, REFUSED],
  no_system_role: [/\bsystem (role|message|prompt)|developer instruction/i, /not (supported|enabled|allowed)/i],
  no_user_after_tool: [/role .?user.? after role .?tool|alternat/i],
  null_content: [/content/, /non-?empty|(not|cannot) be empty|at least 1 character/i],
};

export type Quirk = keyof typeof PATTERNS;

/** The first quirk that explains a 400 and has not been applied yet. */
export function detectQuirk(reason: string | undefined, applied: readonly Quirk[]): Quirk | undefined {
  if (reason === undefined) return undefined;
  const quirks = Object.keys(PATTERNS) as Quirk[];
  return quirks.find((quirk) => !applied.includes(quirk) && PATTERNS[quirk].every((pattern) => pattern.test(reason)));
}
